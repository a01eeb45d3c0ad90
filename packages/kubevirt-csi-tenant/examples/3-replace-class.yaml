# A class's reclaim policy is immutable, so kubevirt-standard is replaced. Its volumes stay as they are.
apiVersion: csiprovisioner.kubevirt.io/v1alpha1
kind: Tenant
metadata:
  name: tenant
spec:
  storageClasses:
    - infraStorageClassName: fast
      volumeBindingMode: WaitForFirstConsumer
      allowVolumeExpansion: true
    - infraStorageClassName: standard
      reclaimPolicy: Retain
