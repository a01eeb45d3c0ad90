# stowage-userdata-volumes rbac --kvdi=false --leader-elect --leader-election-namespace=lease-namespace
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stowage-userdata-volumes
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - persistentvolumeclaims
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - persistentvolumes
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - events.k8s.io
    resources:
      - events
    verbs:
      - create
      - get
  - apiGroups:
      - storage.k8s.io
    resources:
      - storageclasses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - stowage.dev
    resources:
      - uservolumepools
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - stowage.dev
    resources:
      - uservolumepools/status
    verbs:
      - patch
  - apiGroups:
      - stowage.dev
    resources:
      - uservolumereceipts
    verbs:
      - create
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - stowage.dev
    resources:
      - uservolumerequests
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - stowage.dev
    resources:
      - uservolumerequests/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stowage-userdata-volumes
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
      - stowage-userdata-volumes
    verbs:
      - get
      - patch
