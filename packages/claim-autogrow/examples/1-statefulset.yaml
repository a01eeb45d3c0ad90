# Each claim of this set may grow to 10Gi. The first has 3Gi already, so the new replica's catches up:
#   kubectl -n ledger get pvc
# To see one grow as it fills: kubectl -n ledger exec db-0 -- fallocate -l 2600M /data/blob
apiVersion: v1
kind: Namespace
metadata:
  name: ledger
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data-db-0
  namespace: ledger
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 3Gi
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: ledger
  annotations:
    stowage.dev/grow-limit: 10Gi
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: db }
  template:
    metadata:
      labels: { app: db }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: db
          image: busybox:1.37
          command: [sleep, '86400']
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
