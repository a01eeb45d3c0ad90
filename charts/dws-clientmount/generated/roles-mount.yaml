# stowage-dws-clientmount rbac mount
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
      - create
      - get
      - list
      - patch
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
