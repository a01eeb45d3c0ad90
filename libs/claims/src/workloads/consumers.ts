import { controllerOf, Pod, StatefulSet, type CronJob, type Job, type KubeObject } from '@stowage/reconcile';
import { groupBy } from '../core/group-by.ts';
import { COPYING } from '../core/keys.ts';
import type { Reader } from '../core/listing.ts';
import { asClaimUser, mountOf } from '../core/users.ts';
import { splitOrdinal } from './uses.ts';
import { Workloads, type Workload } from './workload.ts';

type PodSpec = NonNullable<Pod['spec']>;
export type ClaimTemplate = NonNullable<NonNullable<StatefulSet['spec']>['volumeClaimTemplates']>[number];

/** What mounts a claim: a workload's pod template, or else a pod. */
export interface Consumer {
  /** Such as `Deployment web`. */
  name: string;
  /** Its controller if it has one, such as an operator's resource, or else the same. */
  workload: string;
  spec: PodSpec;
  /** All that one of its pods mounts, this claim included. */
  claims: string[];
  set?: StatefulSet;
  /** The set's, if the claim is one replica's own. */
  template?: ClaimTemplate;
}

interface Found {
  object: KubeObject;
  workload: Workload;
  spec: PodSpec;
}

/** A namespace's pods and workloads, by the claims that they name. A move's own pods are not among them. */
export class Consumers {
  readonly pods: readonly Pod[];
  readonly #podsByClaim: Map<string, Pod[]>;
  readonly #byClaim: Map<string, Found[]>;
  readonly #byStem: Map<string, Found[]>;

  private constructor(pods: readonly Pod[], found: readonly Found[]) {
    this.pods = pods.filter(({ metadata }) => !metadata.labels?.[COPYING]);
    this.#podsByClaim = groupBy(this.pods, (pod) => asClaimUser(pod).mounts.map((mount) => mount.claimName));
    this.#byClaim = groupBy(found, ({ workload }) => workload.mounts.map((mount) => mount.claimName));
    this.#byStem = groupBy(found, ({ workload }) => workload.claimTemplates?.stems ?? []);
  }

  static async in(reader: Reader, namespace: string): Promise<Consumers> {
    const workloads = Object.values(Workloads).map(async ({ of, project }) =>
      (await reader.list(of, { namespace })).flatMap((object) => {
        // One that another built-in workload controls may have an earlier template.
        if (['Deployment', 'CronJob'].includes(controllerOf(object)?.kind ?? '')) return [];
        const [workload, spec] = [project?.(object), podSpecOf(object)];
        return workload && spec ? { object, workload, spec } : [];
      }),
    );
    const [pods, found] = await Promise.all([reader.list(Pod, { namespace }), Promise.all(workloads)]);
    return new Consumers(pods, found.flat());
  }

  podsOn(claim: KubeObject): Pod[] {
    return (this.#podsByClaim.get(claim.metadata.name) ?? []).filter((pod) =>
      mountOf(asClaimUser(pod), claim),
    );
  }

  of(claim: KubeObject): Consumer[] {
    const { name } = claim.metadata;
    const found = [
      ...(this.#byClaim.get(name) ?? []),
      ...(this.#byStem.get(splitOrdinal(name)?.stem ?? '') ?? []),
    ];
    return found.length > 0
      ? found.map((each) => fromWorkload(each, name))
      : this.podsOn(claim).flatMap(fromPod);
  }
}

/** The template from which a set makes the claim of this name, for any replica. */
export function templateFor({ metadata, spec }: StatefulSet, claimName: string): ClaimTemplate | undefined {
  const stem = splitOrdinal(claimName)?.stem;
  return spec?.volumeClaimTemplates?.find((one) => `${one.metadata?.name ?? ''}-${metadata.name}` === stem);
}

function podSpecOf(object: KubeObject): PodSpec | undefined {
  const { spec } = object as Job | CronJob;
  return (spec && 'jobTemplate' in spec ? spec.jobTemplate.spec : spec)?.template.spec;
}

function fromWorkload({ object, workload, spec }: Found, claimName: string): Consumer {
  const { type, mounts, claimTemplates } = workload;
  const name = `${type.kind} ${object.metadata.name}`;
  const set = type.kind === StatefulSet.kind ? (object as StatefulSet) : undefined;
  const template = set && templateFor(set, claimName);
  const ordinal = template ? splitOrdinal(claimName)?.ordinal : claimTemplates?.firstOrdinal;
  const own = claimTemplates?.stems.map((stem) => `${stem}-${String(ordinal)}`) ?? [];
  return {
    name,
    workload: controllerNameOf(object) ?? name,
    spec,
    claims: [...mounts.map((mount) => mount.claimName), ...own],
    set,
    template,
  };
}

function fromPod(pod: Pod): Consumer | [] {
  const { mounts, finished } = asClaimUser(pod);
  if (!pod.spec || finished) return [];
  const name = `pod ${pod.metadata.name}`;
  return {
    name,
    workload: controllerNameOf(pod) ?? name,
    // Its node is the scheduler's choice.
    spec: { ...pod.spec, nodeName: undefined },
    claims: mounts.filter(({ ephemeral }) => !ephemeral).map(({ claimName }) => claimName),
  };
}

function controllerNameOf(object: KubeObject): string | undefined {
  const owner = controllerOf(object);
  return owner && `${owner.kind} ${owner.name}`;
}
