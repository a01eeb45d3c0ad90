# A Deployment mounts the claim. Its runtime object becomes InUse, by Deployment/web, on node-a.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      nodeName: node-a # The local cluster has no scheduler. On a real one, leave this out.
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: busybox:1.37
          command: [httpd, -f, -h, /uploads]
          volumeMounts:
            - { name: uploads, mountPath: /uploads }
      volumes:
        - name: uploads
          persistentVolumeClaim: { claimName: uploads }
