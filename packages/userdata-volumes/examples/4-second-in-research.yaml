# Another user gets another volume, even where the first one's used to be.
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
  name: second-home
  namespace: research
spec:
  pool: homes
  user: Étudiant.2@example.org
