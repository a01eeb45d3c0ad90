# The same user asks elsewhere. Once the home in research is given up, the same volume arrives here.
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
  name: first-home
  namespace: teaching
spec:
  pool: homes
  user: Étudiant.1@example.org
