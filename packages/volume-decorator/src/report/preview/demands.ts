import { quotaProblem, type ClaimSpec, type ResourceQuota } from '@stowage/claims';
import type { KubeObject } from '@stowage/reconcile';
import type { Finding } from '../../api.ts';
import { finding, kubectl } from '../../findings/finding.ts';

/** What the manifests would add to each namespace's use of its quotas. */
export class Demands {
  readonly #byNamespace = new Map<string | undefined, { added: ClaimSpec[]; freed: ClaimSpec[] }>();

  /** A claim that grows takes the place of its former self. */
  add({ metadata: { namespace } }: KubeObject, spec: ClaimSpec, former?: ClaimSpec): void {
    const demand = this.#byNamespace.get(namespace) ?? { added: [], freed: [] };
    this.#byNamespace.set(namespace, demand);
    demand.added.push(spec);
    if (former) demand.freed.push(former);
  }

  refusalBy(quota: ResourceQuota): Finding | undefined {
    const demand = this.#byNamespace.get(quota.metadata.namespace);
    const problem = demand && quotaProblem([quota], demand);
    if (!problem) return undefined;
    return finding('critical', 'QuotaExceeded', `The ${problem} for these claims.`, {
      text: 'Raise it, or ask for less.',
      command: kubectl('describe quota', quota.metadata),
    });
  }
}
