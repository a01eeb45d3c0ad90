# stowage-dws-clientmount rbac acknowledge --leader-elect --leader-election-namespace=lease-namespace
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stowage-dws-clientmount
rules:
  - apiGroups:
      - ""
    resources:
      - configmaps
    resourceNames:
      - stowage-mounter
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - dataworkflowservices.github.io
    resources:
      - clientmounts
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - dataworkflowservices.github.io
    resources:
      - clientmounts/status
    verbs:
      - patch
  - apiGroups:
      - events.k8s.io
    resources:
      - events
    verbs:
      - create
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stowage-dws-clientmount
  namespace: lease-namespace
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    resourceNames:
      - stowage-dws-clientmount
    verbs:
      - get
      - patch
