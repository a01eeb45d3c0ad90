import { builtin, rbacFor, type Api, type KubeObject, type Operator } from '@stowage/reconcile';
import { eventually } from './eventually.ts';

const NAMESPACE = 'default';

interface Review extends KubeObject {
  spec: object;
  status?: { allowed: boolean };
}

const AccessReview = builtin<Review>(
  'authorization.k8s.io/v1',
  'SubjectAccessReview',
  'subjectaccessreviews',
  'Cluster',
);

interface Role {
  metadata: { namespace?: string };
  rules?: { apiGroups: string[]; resources: string[]; resourceNames?: string[]; verbs: string[] }[];
}

interface Administrator {
  api: Api;
  apply(manifests: readonly object[]): Promise<void>;
  kubectl(...args: string[]): Promise<string>;
}

/** Makes a service account with just the operator's derived permissions. Resolves to its token once they hold. */
export async function createAccount(cluster: Administrator, operator: Operator): Promise<string> {
  const account = { namespace: NAMESPACE, name: operator.name };
  const election = operator.leaderElection && { namespace: NAMESPACE, ...operator.leaderElection };
  const rbac = rbacFor({ ...operator, leaderElection: election }, account) as Role[];
  await cluster.apply([{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: account }, ...rbac]);

  // The authorizer learns of roles through a watch of its own.
  const user = `system:serviceaccount:${NAMESPACE}:${operator.name}`;
  for (const {
    metadata: { namespace },
    rules = [],
  } of rbac) {
    for (const { apiGroups, resources, resourceNames, verbs } of rules) {
      const [resource, subresource] = String(resources[0]).split('/');
      const resourceAttributes = {
        namespace,
        group: apiGroups[0],
        resource,
        subresource,
        name: resourceNames?.[0],
        verb: verbs[0],
      };
      const review = { metadata: { name: '' }, spec: { user, resourceAttributes } };
      await eventually(async () => (await cluster.api.create(AccessReview, review)).status?.allowed === true);
    }
  }
  return (
    await cluster.kubectl('create', 'token', operator.name, `--namespace=${NAMESPACE}`, '--duration=8760h')
  ).trim();
}
