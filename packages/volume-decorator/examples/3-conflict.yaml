# A pod on a second node wants the same ReadWriteOnce claim. That is a MultiAttach finding, and an Event.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: Pod
metadata:
  name: backup
  namespace: shop
spec:
  nodeName: node-b
  containers:
    - name: backup
      image: busybox:1.37
      command: [sleep, '3600']
      volumeMounts:
        - { name: uploads, mountPath: /uploads }
  volumes:
    - name: uploads
      persistentVolumeClaim: { claimName: uploads, readOnly: true }
