import type { Node, PersistentVolume, Pod, StorageClass } from '@stowage/reconcile';
import { isDeepStrictEqual } from 'node:util';
import { bindsLate } from '../checks/driver.ts';
import type { Placement } from '../journal-schema.ts';
import type { Toleration } from '../pod-spec.ts';
import { isFinished } from '../pod-status.ts';
import { constraintsOf, type Constraint, type Mounter } from './constraints.ts';
import { CORDONED, taintsAround, takesPod, tolerating } from './taints.ts';
import { both, isWithin, labelled, named, reachOfVolume, type Reach } from './topology.ts';

const ZONE = 'topology.kubernetes.io/zone';
/** Annotation on a node: a JSON object with a key for each of its CSI drivers. */
const NODE_DRIVERS = 'csi.volume.kubernetes.io/nodeid';

/** Where a person wants the new volume. */
export interface Destination {
  node?: string;
  zone?: string;
  /** A node that is to be emptied. */
  awayFrom?: string;
}

/** All that decides where the new volume may be. `volume` is the old one. */
export interface Surroundings {
  volume: PersistentVolume;
  storageClass: StorageClass | undefined;
  /** Where a volume of the new class can be had. */
  offered: Constraint;
  destination: Destination;
  nodes: readonly Node[];
  consumers: readonly Mounter[];
  /** The namespace's scheduled pods that use the claim, and those that do not. */
  users: readonly Pod[];
  others: readonly Pod[];
  /** They count only if no workload says what it tolerates. */
  tolerations: readonly Toleration[];
}

/** The `nodes` are those that suit. It is the old volume's own place if that does. */
export function place(around: Surroundings): { placement: Placement; nodes: Node[] } | { problem: string } {
  const { volume, storageClass, offered, destination, consumers, users, others } = around;
  const tolerations = tolerationsFor(around);
  const wanted = [
    ...constraintsOn(destination),
    ...consumers.flatMap((consumer) => constraintsOf(consumer, others, around.nodes)),
  ];
  let nodes = around.nodes.filter(
    (node) => takesPod(node, tolerations) && node.metadata.labels?.['kubernetes.io/os'] !== 'windows',
  );
  const considered: string[] = [];
  for (const { of, reach } of [...wanted, offered].filter(({ reach }) => reach)) {
    considered.push(of);
    nodes = nodes.filter((node) => isWithin(node, reach));
    if (nodes.length === 0)
      return { problem: `no node that takes new pods suits ${considered.join(' and ')}` };
  }

  const near = nodes.filter((node) => isWithin(node, reachOfVolume(volume)));
  const stays = near.length > 0 && bindsLate(storageClass);
  const present = users.find((pod) => !isFinished(pod))?.spec;
  const placement = {
    reach: wanted.map(({ reach }) => reach).reduce(both, stays ? reachOfVolume(volume) : undefined),
    tolerations,
    destination,
    pinned: consumers.find(({ spec }) => spec.nodeName)?.name,
    node: nodes.find(({ metadata }) => metadata.name === present?.nodeName)?.metadata.name,
    seLinuxOptions: (present ?? consumers[0]?.spec)?.securityContext?.seLinuxOptions,
  };
  return { placement, nodes: stays ? near : nodes };
}

function constraintsOn({ node, zone, awayFrom }: Destination): Constraint[] {
  return [
    ...(node ? [{ of: `the name ${node}`, reach: named(node) }] : []),
    ...(awayFrom ? [{ of: `a place other than ${awayFrom}`, reach: named(awayFrom, 'NotIn') }] : []),
    ...(zone ? [{ of: `zone ${zone}`, reach: labelled(ZONE, [zone]) }] : []),
  ];
}

/** Whether the volume can be used there as it is. */
export function isAt(volume: PersistentVolume, destination: Destination, nodes: readonly Node[]): boolean {
  const reach: Reach = constraintsOn(destination)
    .map(({ reach }) => reach)
    .reduce(both, reachOfVolume(volume));
  return nodes.some((node) => isWithin(node, reach));
}

function tolerationsFor({ volume, nodes, consumers, tolerations }: Surroundings): Toleration[] {
  const [first, ...rest] = consumers.map(({ spec }) => spec.tolerations ?? []);
  const kept = taintsAround(volume, nodes).filter((key) => key !== CORDONED);
  const shared = first?.filter((one) =>
    rest.every((list) => list.some((other) => isDeepStrictEqual(one, other))),
  );
  return shared ?? [...tolerating(kept), ...tolerations];
}

/** The node that the scheduler would have to choose, had the claim a pod. `salt` spreads moves over them. */
export function nodeToProvisionFor(
  { volume, storageClass }: Pick<Surroundings, 'volume' | 'storageClass'>,
  { placement, nodes }: { placement: Placement; nodes: readonly Node[] },
  salt: string,
): string | undefined {
  const drivers = [storageClass?.provisioner, volume.spec?.csi?.driver].flatMap((driver) => driver ?? []);
  const driversOn = ({ metadata }: Node): number =>
    drivers.filter((driver) => metadata.annotations?.[NODE_DRIVERS]?.includes(JSON.stringify(driver))).length;
  const most = Math.max(...nodes.map(driversOn));
  const best = nodes.filter((node) => driversOn(node) === most).map(({ metadata }) => metadata.name);
  return (
    best.find((name) => name === placement.node) ?? best[Number.parseInt(salt.slice(0, 8), 16) % best.length]
  );
}
