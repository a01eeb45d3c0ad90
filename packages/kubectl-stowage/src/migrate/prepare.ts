import {
  asClaimUser,
  copierFrom,
  isAt,
  isLarger,
  isLive,
  planMove,
  sizeOf,
  specOf,
  type PlannedMove,
  type Refusal,
} from '@stowage/claims';
import { sizeText } from '@stowage/kubelet-stats';
import { keyOf, Node, PersistentVolume, PersistentVolumeClaim } from '@stowage/reconcile';
import { bytesInUse } from './bytes-in-use.ts';
import { classesOf, describe, placeOf } from './describe.ts';
import { whyNotPermitted } from './permissions.ts';
import type { Run } from './run.ts';
import { presentSize, satisfies, targetOf } from './target.ts';

/** Shows the plan, and asks. Resolves to the move, unless the claim is as it should be. */
export async function prepare(run: Run): Promise<PlannedMove | undefined> {
  const { api, flags, print } = run;
  const claim = await api.get(PersistentVolumeClaim, run.claim);
  if (!claim) throw new Error(`There is no claim ${run.claim.name} in namespace ${run.claim.namespace}`);
  const spec = specOf(claim);
  const destination = { node: flags.toNode, zone: flags.toZone };
  if (satisfies(spec, [sizeOf(spec), presentSize(claim)], flags) && (await isInPlace(run, claim))) {
    const usable = placeOf(destination) && `, which can be used${placeOf(destination)}`;
    print(
      `Claim ${keyOf(run.claim)} is in ${classesOf(spec)} already, on volume ${spec.volumeName ?? 'none'}${usable}.`,
    );
    return undefined;
  }

  const copier = { ...copierFrom(flags, flags.copyNamespace ?? run.claim.namespace), live: true };
  const elsewhere =
    copier.namespace === run.claim.namespace ? undefined : 'the copy is to run in another namespace';
  const move = await planMove(api, {
    ...{ claim, destination, copier, ...targetOf(claim, flags) },
    bytesPerSecond: flags.bandwidth,
    whyOffline: flags.offline ? 'that was asked for' : elsewhere,
  });
  if ('refusal' in move) throw refused(run, move.refusal);
  if (flags.maxDowntime !== undefined && !isLive(move.journal))
    throw refused(run, {
      text: `--max-downtime takes a live move, and this one is offline, since ${String(move.whyOffline)}`,
    });
  if (flags.evict && move.wasRefusedLive)
    throw refused(run, {
      text: `${String(move.whyOffline)}. With --offline, its pods are down for the whole copy`,
    });
  const text = await whyNotPermitted(run, claim, move);
  if (text) throw refused(run, { text });

  const used = await bytesInUse(api, claim, move.users.map(asClaimUser));
  if (flags.size && 'bytes' in used && isLarger(used.bytes, flags.size))
    throw refused(run, { text: `it holds ${sizeText(used.bytes)}, which does not fit into ${flags.size}` });
  describe(move, { claim, used, evicts: flags.evict }).forEach(print);
  if (!flags.yes && !flags.dryRun) await run.confirm('Move it?');
  return move;
}

async function isInPlace({ api, flags }: Run, { spec }: PersistentVolumeClaim): Promise<boolean> {
  const { toNode: node, toZone: zone } = flags;
  if (!node && !zone) return true;
  const volume = await api.get(PersistentVolume, { name: spec?.volumeName ?? '' });
  return volume !== undefined && isAt(volume, { node, zone }, await api.list(Node));
}

function refused({ claim, flags }: Run, { text, remedy }: Refusal): Error {
  const hints = {
    copyNamespace: flags.copyNamespace ? '' : '. With --copy-namespace, the copy runs elsewhere',
    attributesClass: '. Name another with --to-attributes-class, or "" for none',
  };
  return new Error(`Claim ${keyOf(claim)} cannot be moved: ${text}${remedy ? hints[remedy] : ''}`);
}
