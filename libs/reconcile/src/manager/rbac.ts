import { can, type Access } from '../controller/access.ts';
import { Event, Lease } from '../kinds/builtin.ts';
import type { Ref } from '../kinds/object.ts';
import type { Operator } from './options.ts';

const RBAC = 'rbac.authorization.k8s.io';

interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
}

/**
 * The permissions that an operator needs: a ClusterRole, and a Role for each namespace that it is limited to.
 * Given a service account, each is followed by its binding.
 */
export function rbacFor(operator: Operator, serviceAccount?: Required<Ref>): object[] {
  const { name, namespaces: fallback = [] } = operator;
  const byNamespace = new Map<string | undefined, Access[]>();
  for (const access of accessOf(operator)) {
    const namespaces = access.kind.scope === 'Cluster' ? [] : (access.namespaces ?? fallback);
    for (const namespace of namespaces.length > 0 ? namespaces : [undefined]) {
      byNamespace.set(namespace, [...(byNamespace.get(namespace) ?? []), access]);
    }
  }

  return [...byNamespace]
    .sort(([a = ''], [b = '']) => a.localeCompare(b, 'en'))
    .flatMap(([namespace, access]) => {
      const kind = namespace === undefined ? 'ClusterRole' : 'Role';
      const header = { apiVersion: `${RBAC}/v1`, kind, metadata: { name, namespace } };
      const role = { ...header, rules: rulesFor(access) };
      if (!serviceAccount) return [role];
      const subjects = [{ kind: 'ServiceAccount', ...serviceAccount }];
      return [role, { ...header, kind: `${kind}Binding`, roleRef: { apiGroup: RBAC, kind, name }, subjects }];
    });
}

function accessOf({ controllers, namespaces = [], leaderElection }: Operator): Access[] {
  const declared = controllers.flatMap(({ access }) => access);
  // An Event is stored beside its object, or in `default` if that is cluster-scoped.
  const eventPlaces = declared.flatMap((access) =>
    access.kind.scope === 'Cluster' ? 'default' : (access.namespaces ?? namespaces),
  );
  const confined = namespaces.length > 0 || declared.every((access) => access.namespaces?.length);
  const events = can(Event, ['get', 'create'], { namespaces: confined ? [...new Set(eventPlaces)] : [] });
  if (!leaderElection) return [...declared, events];

  const { name, namespace } = leaderElection;
  if (namespace === undefined)
    throw new Error('To derive the permissions for leader election, name its namespace');
  const place = { namespaces: [namespace] };
  return [
    ...declared,
    events,
    can(Lease, ['create'], place),
    can(Lease, ['get', 'patch'], { ...place, name }),
  ];
}

/** One rule for each resource and name, in a fixed order. */
function rulesFor(accesses: Access[]): Rule[] {
  const rules = new Map<string, Rule>();
  for (const { kind, subresource, name, verbs } of accesses) {
    const resource = subresource ? `${kind.plural}/${subresource}` : kind.plural;
    const id = [kind.group, resource, name].join(' ');
    rules.set(id, {
      apiGroups: [kind.group],
      resources: [resource],
      resourceNames: name === undefined ? undefined : [name],
      verbs: [...new Set([...(rules.get(id)?.verbs ?? []), ...verbs])].sort(),
    });
  }
  return [...rules.keys()].sort().flatMap((id) => rules.get(id) ?? []);
}
