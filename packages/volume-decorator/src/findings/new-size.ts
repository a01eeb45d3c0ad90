// How a claim gets another size. That depends on who states its size, and on what its class can do.
import { sizeText } from '@stowage/kubelet-stats';
import { controllerOf, isObjectName, isTerminating } from '@stowage/reconcile';
import { homeIn, markedOwnerOf, operatorOf } from '../decisions/dependants.ts';
import { short } from '../decisions/text.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import { kubectl, type NextStep } from './finding.ts';

export const Gi = 2 ** 30;
const Mi = 2 ** 20;
const BEING_DELETED = 'It is being deleted, so copy what is wanted into a new claim.';

/** Whether claim-autogrow is to add to it. Nothing here tells whether that controller runs. */
export function growsByItself({ claim, growLimitBytes, storageClass }: ClaimFacts): boolean {
  return (growLimitBytes() ?? 0) > (claim.capacityBytes ?? 0) && storageClass?.allowsExpansion !== false;
}

export function howToGrow(facts: ClaimFacts): NextStep {
  const { claim, storageClass, classIsMissing, isMoving } = facts;
  if (isMoving) return 'Delete data, or grow the claim once its move has ended.';
  if (isTerminating(claim)) return BEING_DELETED;
  if (claim.resize)
    return `Delete data, or see its expansion to ${sizeText(claim.requestedBytes ?? 0)} through.`;
  const size = quantityOf(1.5 * (claim.capacityBytes ?? Gi));
  const canExpand =
    claim.className !== undefined && !classIsMissing && storageClass?.allowsExpansion !== false;
  const home = homeIn(facts);
  if (home && canExpand && isObjectName(home.pool) && !home.user.startsWith('-'))
    return {
      text: 'Delete data, or grow the home.',
      command: ['kubectl', 'stowage', 'homes', 'grow', home.pool, home.user, '--size', size],
    };
  if (!canExpand || authorOf(facts))
    return (
      authorsStep(facts, size) ??
      moveStep(facts, size, 'It cannot grow in place, so delete data, or move it to a larger volume')
    );
  return {
    text: 'Delete data, or grow the claim.',
    command: kubectl('stowage grow', claim.metadata, '--size', size),
  };
}

export function howToShrink(facts: ClaimFacts, bytes: number): NextStep {
  const size = quantityOf(bytes);
  return authorsStep(facts, size) ?? moveStep(facts, size, 'Move it to a smaller volume');
}

/** Whoever would undo a change that is made on the claim alone. */
function authorOf(facts: ClaimFacts): string | undefined {
  const { claim } = facts;
  const home = homeIn(facts);
  if (home) return `pool ${short(home.pool)}`;
  const controller = controllerOf(claim);
  const [owner = controller?.kind === 'Pod' ? controller : undefined] = [
    ...markedOwnerOf(claim),
    ...operatorOf(claim),
  ];
  return owner && `${short(owner.kind)} ${short(owner.name)}`;
}

function authorsStep(facts: ClaimFacts, size: string): NextStep | undefined {
  const author = authorOf(facts);
  return author && `Its size comes from ${author}, so ask for about ${size} there.`;
}

function moveStep(
  { claim, volume, pods, storageClass, classIsMissing }: ClaimFacts,
  size: string,
  text: string,
): NextStep {
  if (isTerminating(claim) || volume?.deletion) return BEING_DELETED;
  const canProvision = storageClass ? storageClass.provisioner : claim.className && !classIsMissing;
  if (!canProvision)
    return `${text}: choose a class that makes volumes, for kubectl stowage migrate --to-class.`;
  const command = kubectl('stowage migrate', claim.metadata, '--size', size);
  // A move evicts only what comes back by itself.
  const comeBack = pods.every(
    (pod) => !pod.finished && !['Job', undefined].includes(controllerOf(pod)?.kind),
  );
  return comeBack
    ? { text: `${text}.`, command: [...command, '--evict'] }
    : { text: `${text}, and delete its pods when that waits for them.`, command };
}

function quantityOf(bytes: number): string {
  return bytes >= Gi ? `${Math.ceil(bytes / Gi)}Gi` : `${Math.ceil(bytes / Mi)}Mi`;
}
