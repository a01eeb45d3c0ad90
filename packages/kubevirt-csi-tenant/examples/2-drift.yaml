# An edit by hand, which lets every node delete volumes. The controller puts the role's one rule back.
# Deleting is repaired too: kubectl delete storageclass kubevirt-fast
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubevirt-csi-node
rules:
  - apiGroups: ['']
    resources: [persistentvolumes]
    verbs: [delete]
