# Kubernetes knows no GB, so this claim gets an Event:
#   kubectl -n ledger describe pvc exports
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: exports
  namespace: ledger
  annotations:
    stowage.dev/grow-limit: 10GB
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
