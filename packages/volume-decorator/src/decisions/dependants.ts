// Who needs a claim that no pod or template names.
import type { HomeOwner } from '@stowage/claims';
import { controllerOf, refOf, type OwnerReference } from '@stowage/reconcile';
import type { Reference } from '../api.ts';
import type { ClaimFacts } from '../facts/claim-facts.ts';
import type { Claim } from '../facts/claim.ts';

/** A custom resource that controls the claim still wants it, though its pods may be stopped. */
export function operatorOf(claim: Claim): Reference[] {
  const owner = controllerOf(claim);
  // The groups of the built-in workloads have no dot.
  return owner?.apiVersion.includes('.') ? [referenceTo(owner, claim)] : [];
}

/** A mark holds no UID. */
export function markedOwnerOf({ markedOwner }: Claim): Reference[] {
  const [, kind, apiVersion = '', key] = /^([^./]+)\.?([^/]*)\/(.+)$/s.exec(markedOwner ?? '') ?? [];
  return kind && key ? [{ apiVersion, kind, ...refOf(key), uid: '' }] : [];
}

/** The volume holds the record. The claim's copy serves those who may not see volumes. */
export function homeIn({ volume, claim }: ClaimFacts): HomeOwner | undefined {
  return volume?.home ?? claim.home;
}

/** An owner is alive, or the garbage collector would have taken the claim. */
export function dependantsOf(facts: ClaimFacts): Reference[] {
  const { claim, templates, clones } = facts;
  const home = homeIn(facts);
  // A StatefulSet also owns the claims that it has left over.
  const owners = (claim.metadata.ownerReferences ?? []).filter(({ uid }) =>
    templates.every(({ metadata }) => metadata.uid !== uid),
  );
  return [
    ...owners.map((owner) => referenceTo(owner, claim)),
    ...markedOwnerOf(claim),
    ...(home ? [{ apiVersion: 'stowage.dev', kind: 'User', name: home.user, uid: '' }] : []),
    ...clones.map((clone) =>
      referenceTo({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...clone.metadata }, clone),
    ),
  ];
}

function referenceTo({ apiVersion, kind, name, uid }: OwnerReference, { metadata }: Claim): Reference {
  return { apiVersion, kind, namespace: metadata.namespace, name, uid };
}
