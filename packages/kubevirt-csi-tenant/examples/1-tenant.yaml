# Yields the CSIDriver, the node plugin's RBAC and DaemonSet, and the classes kubevirt-fast and kubevirt-standard.
apiVersion: v1
kind: Namespace
metadata:
  name: kubevirt-csi-driver
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: csiprovisioner.kubevirt.io/v1alpha1
kind: Tenant
metadata:
  name: tenant # No other name is served.
spec:
  storageClasses:
    - infraStorageClassName: fast
      volumeBindingMode: WaitForFirstConsumer
      allowVolumeExpansion: true
    - infraStorageClassName: standard
