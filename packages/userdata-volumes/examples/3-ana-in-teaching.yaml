# Ana asks elsewhere. Once she has given up her home in research, the same volume arrives here.
apiVersion: v1
kind: Namespace
metadata:
  name: teaching
  labels:
    example.org/homes: allowed
---
apiVersion: stowage.dev/v1alpha1
kind: UserVolumeRequest
metadata:
  name: ana-home
  namespace: teaching
spec:
  pool: homes
  user: Ana.Pérez@example.org
