import type { ObjectContext } from '@stowage/reconcile';
import type { Tenant } from './api.ts';
import type { Findings } from './findings.ts';

/** What each step of one reconcile of the Tenant works with. */
export interface TenantContext extends ObjectContext {
  tenant: Tenant;
  findings: Findings;
}
