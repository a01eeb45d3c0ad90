# Written by `npm run generate`.
apiVersion: v2
name: volume-decorator
description: 'For every claim: who uses it, where, how full it is, and what is wrong'
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: stowage-library
    version: 0.1.0
    repository: file://../stowage-library
kubeVersion: '>=1.30.0-0'
