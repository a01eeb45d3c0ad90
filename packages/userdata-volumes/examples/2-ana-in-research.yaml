# Ana asks for her home, and gets a new volume as the claim research/ana-home.
# To give it up: kubectl delete uservolumerequest ana-home --namespace research
apiVersion: v1
kind: Namespace
metadata:
  name: research
  labels:
    example.org/homes: allowed
---
apiVersion: stowage.dev/v1alpha1
kind: UserVolumeRequest
metadata:
  name: ana-home
  namespace: research
spec:
  pool: homes
  user: Ana.Pérez@example.org
