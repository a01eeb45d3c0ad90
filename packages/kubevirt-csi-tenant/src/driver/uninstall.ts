import {
  indexBy,
  ready,
  someOf,
  waiting,
  type KubeObject,
  type ObjectContext,
  type OutcomeFor,
} from '@stowage/reconcile';
import { DRIVER, Tenant } from '../api.ts';
import { dependentsOf } from '../dependents.ts';
import { Findings } from '../findings.ts';
import { Attachments, Volumes } from '../views.ts';
import { installDriver, PARTS } from './install.ts';

export const FINALIZER = 'stowage.dev/driver-in-use';
const FORCE = 'stowage.dev/force-delete';

const byDriver = [
  indexBy(Volumes, ({ spec }) => spec?.csi?.driver),
  indexBy(Attachments, ({ spec }) => spec.attacher),
];

/** Removes the driver once no volume needs it, and keeps it in repair until then. The classes go by their owner reference. */
export async function uninstallDriver(
  tenant: KubeObject,
  context: ObjectContext,
  registry: string,
): Promise<OutcomeFor<Tenant>> {
  const forced = tenant.metadata.annotations?.[FORCE] === 'true';
  const users = forced ? [] : await dependentsOf(DRIVER, byDriver, context);
  if (users.length === 0) {
    for (const part of PARTS) await context.children.prune(part.of, []);
    return ready();
  }

  const blocked = `The driver stays while these use it: ${someOf(users)}`;
  if (!Tenant.is(tenant)) return waiting('DriverInUse', blocked);
  const findings = new Findings();
  await installDriver({ ...context, tenant, findings }, registry);
  const repair = findings.outcome(tenant);
  return repair.state === 'failed'
    ? { ...repair, message: `${blocked}; ${repair.message}` }
    : waiting('DriverInUse', blocked, { status: repair.status });
}
