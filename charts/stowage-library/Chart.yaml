# Written by `npm run generate`.
apiVersion: v2
name: stowage-library
description: Templates that deploy an operator built on stowage/reconcile
type: library
version: 0.1.0
kubeVersion: '>=1.30.0-0'
