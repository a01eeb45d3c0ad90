# Every user of this pool gets one home, from the default StorageClass.
apiVersion: stowage.dev/v1alpha1
kind: UserVolumePool
metadata:
  name: homes
spec:
  claimTemplate:
    accessModes: [ReadWriteOnce]
    resources:
      requests:
        storage: 1Gi
  maxSize: 10Gi
  # Homes enter only namespaces with this label.
  namespaceSelector:
    matchLabels:
      example.org/homes: allowed
