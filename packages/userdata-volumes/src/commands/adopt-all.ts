import { groupBy } from '@stowage/claims';
import {
  keyOf,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  someOf,
  type CommandContext,
} from '@stowage/reconcile';
import { homeKeyOf, keyFor } from '../core/keys.ts';
import { homesIn, performAdoption, planAdoption } from './adoptable.ts';
import { changeMany, type Task } from './batch.ts';
import type { ChangeFlags, Format } from './flags.ts';
import { checkOwner, type Sight } from './survey.ts';

interface Selection {
  pool: string;
  namespace: string | undefined;
  userKey: string;
  skipKey: string | undefined;
}

export function adoptAll(
  selection: Selection,
  flags: ChangeFlags & { output: Format },
  context: CommandContext,
): Promise<void> {
  return changeMany(
    {
      pool: selection.pool,
      tasksIn: (sight, usual) => tasksFor(selection, selection.namespace ?? usual, sight),
      question: (homes) => `Adopt ${homes}? Each claim is deleted once its user asks for another.`,
    },
    flags,
    context,
  );
}

function tasksFor({ pool, userKey, skipKey }: Selection, namespace: string, listed: Sight): Task[] {
  const { cache } = listed.reader;
  if (!cache.get(Namespace, { name: namespace })) throw new Error(`Namespace ${namespace} does not exist`);
  const claims = cache.list(PersistentVolumeClaim).filter(({ metadata }) => metadata.namespace === namespace);
  const userOf = ({ metadata }: PersistentVolumeClaim): string | undefined => metadata.annotations?.[userKey];
  const volumeOf = ({ spec }: PersistentVolumeClaim): PersistentVolume[] =>
    [cache.get(PersistentVolume, { name: spec?.volumeName ?? '' }) ?? []].flat();
  const isLeft = ({ metadata }: PersistentVolumeClaim): boolean =>
    skipKey !== undefined && metadata.annotations?.[skipKey] !== undefined;
  const candidates = claims.filter((claim) => userOf(claim) !== undefined && !isLeft(claim));
  const claimsByUser = groupBy(candidates, (claim) => [userOf(claim) ?? '']);
  // Two claims of this very run may be one folder.
  const homes = [...homesIn(cache), ...candidates.flatMap(volumeOf)];

  return claims.map((claim) => {
    const user = userOf(claim);
    return {
      user,
      claim: claim.metadata.name,
      async plan(sight) {
        if (user === undefined) return `It has no annotation ${userKey}`;
        if (isLeft(claim)) return `It has the annotation ${String(skipKey)}`;
        const owner = { pool, user };
        checkOwner(owner);
        const own = claimsByUser.get(user) ?? [];
        const adopted = own.find((each) =>
          volumeOf(each).some((volume) => homeKeyOf(volume) === keyFor(owner)),
        );
        if (adopted)
          return `${adopted === claim ? 'It' : `Claim ${adopted.metadata.name}`} is the user's home already`;
        if (own.length > 1) {
          const names = someOf(own.map(({ metadata }) => metadata.name));
          throw new Error(
            `The user has several claims: ${names}. Adopt one by --claim, or pass --skip-annotation`,
          );
        }
        // The controller looks for pods and workloads again before it deletes a claim, so one list of them will do.
        const plan = await planAdoption(owner, claim.metadata, { ...sight, lister: listed.lister }, homes);
        const { volume } = plan.adoption;
        if (plan.adoption.claim && userOf(plan.adoption.claim) !== user)
          throw new Error(`Claim ${keyOf(claim.metadata)} has just changed`);
        return {
          volume,
          action: `Adopt volume ${volume.metadata.name}`,
          perform: async () => [await performAdoption(sight.api, plan)],
        };
      },
    };
  });
}
