# A user asks for a home, and gets a new volume as the claim research/first-home.
# To give it up: kubectl delete uservolumerequest first-home --namespace research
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
  name: first-home
  namespace: research
spec:
  pool: homes
  user: Étudiant.1@example.org
