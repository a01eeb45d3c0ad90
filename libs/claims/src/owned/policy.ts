import type { KubeObject } from '@stowage/reconcile';
import { EVICT_FOR_MOVES, ON_IMMUTABLE_CHANGE, UNWANTED_CLAIMS } from '../core/keys.ts';

/** What may be done to claims beyond creating and growing them. */
export interface ClaimPolicy {
  /** For a change that Kubernetes cannot make in place. `Recreate` and `Migrate` keep the old volume. Default: `Report`. */
  onImmutableChange?: 'Report' | 'Recreate' | 'Migrate';
  /** Whether `Migrate` may evict a claim's pods, at the end of a live move. Default: it waits until they stop. */
  evictForMoves?: boolean;
  /** For a claim that is no longer wanted. Default: `Retain`. */
  unwantedClaims?: 'Retain' | 'Delete';
}

/**
 * Reads the policy from an owner's `stowage.dev/on-immutable-change`, `stowage.dev/evict-for-moves` and
 * `stowage.dev/unwanted-claims` annotations. An unknown value gives the default, and a sentence in `problems`.
 */
export function claimPolicyOf(owner: KubeObject): { policy: Required<ClaimPolicy>; problems: string[] } {
  const problems: string[] = [];
  const choose = <const Choice extends string>(key: string, ...choices: [Choice, ...Choice[]]): Choice => {
    const text = owner.metadata.annotations?.[key];
    const choice = choices.find((known) => known.toLowerCase() === text?.trim().toLowerCase());
    if (text !== undefined && !choice) {
      const value = JSON.stringify(text.slice(0, 40));
      problems.push(
        `Annotation ${key} has the unknown value ${value}, so ${choices[0]} applies. The choices are ${choices.join(', ')}`,
      );
    }
    return choice ?? choices[0];
  };
  const policy = {
    onImmutableChange: choose(ON_IMMUTABLE_CHANGE, 'Report', 'Recreate', 'Migrate'),
    unwantedClaims: choose(UNWANTED_CLAIMS, 'Retain', 'Delete'),
    evictForMoves: choose(EVICT_FOR_MOVES, 'false', 'true') === 'true',
  };
  return { policy, problems };
}
