import {
  can,
  ClusterRoleBinding,
  defineController,
  Deployment,
  stalled,
  StorageClass,
  type Controller,
  type KubeObject,
  type ObjectContext,
  type OutcomeFor,
} from '@stowage/reconcile';
import { Tenant, TENANT_NAME } from './api.ts';
import { convergeClasses } from './classes/converge.ts';
import { snapshotClasses } from './classes/snapshot.ts';
import { storageClasses } from './classes/storage.ts';
import { installDriver, PARTS, removeLegacyController } from './driver/install.ts';
import { FINALIZER, uninstallDriver } from './driver/uninstall.ts';
import { Findings } from './findings.ts';
import { Notes } from './notes.ts';
import * as views from './views.ts';

/** Installs the driver's node half and the classes that the Tenant asks for, with images from this registry. */
export function tenants(registry: string): Controller {
  return defineController({
    for: Tenant,
    owns: [
      // With an owner reference, a foreground deletion would take the driver in spite of the finalizer.
      ...PARTS.map((source) => ({ source, by: 'label' as const })),
      // KubeOne finds the classes by their owner reference, and deletes any that has a label it does not know.
      { source: StorageClass, blockOwnerDeletion: true },
      { source: views.SnapshotClasses, blockOwnerDeletion: true },
    ],
    watches: [
      views.TheNamespace,
      views.LegacyController,
      views.Nodes,
      views.Volumes,
      views.Claims,
      views.Attachments,
      views.Snapshots,
      views.SnapshotContents,
    ],
    access: [
      can(Deployment, ['delete'], { name: views.LEGACY_CONTROLLER.name }),
      // A replacement is checked by a dry run of a create, which no rule can limit to a name.
      can(ClusterRoleBinding, ['create']),
    ],
    reconcile: (tenant, context) => reconcile(tenant, context, registry),
    finalizer: {
      name: FINALIZER,
      when: isServed,
      cleanup: (tenant, context) => uninstallDriver(tenant, context, registry),
    },
  });
}

function isServed({ metadata }: KubeObject): boolean {
  return metadata.name === TENANT_NAME;
}

async function reconcile(
  tenant: Tenant,
  context: ObjectContext,
  registry: string,
): Promise<OutcomeFor<Tenant>> {
  if (!isServed(tenant))
    return stalled('WrongName', `metadata.name must be "${TENANT_NAME}": no other Tenant is served`);

  const findings = new Findings();
  const tenantContext = { ...context, tenant, findings };
  await installDriver(tenantContext, registry);
  await removeLegacyController(tenantContext);
  const notes = new Notes(context.api, tenant);
  await convergeClasses(storageClasses, tenantContext, notes);
  await convergeClasses(snapshotClasses, tenantContext, notes);
  for (const field of ['imageRepository', 'imageTag'] as const) {
    if (tenant.spec?.[field])
      findings.warn('UnusedField', `spec.${field} has no effect. Set an image under spec.nodePlugin`);
  }

  const outcome = findings.outcome(tenant);
  for (const warning of findings.warnings) context.event(Tenant, tenant, { type: 'Warning', ...warning });
  return outcome;
}
