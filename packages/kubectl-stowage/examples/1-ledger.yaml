# A workload that writes all the time.
apiVersion: v1
kind: Namespace
metadata: { name: ledger }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data, namespace: ledger }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 300Mi } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: counter, namespace: ledger }
spec:
  selector: { matchLabels: { app: counter } }
  template:
    metadata: { labels: { app: counter } }
    spec:
      containers:
        - name: counter
          image: docker.io/library/busybox:1.37
          command: [sh, -c, 'trap exit TERM; while hostname >>/data/ledger; do sleep 0.2; done']
          volumeMounts: [{ name: data, mountPath: /data }]
      volumes: [{ name: data, persistentVolumeClaim: { claimName: data } }]
