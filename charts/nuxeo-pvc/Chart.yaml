# Written by `npm run generate`.
apiVersion: v2
name: nuxeo-pvc
description: The claims that a Nuxeo resource asks for
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: stowage-library
    version: 0.1.0
    repository: file://../stowage-library
kubeVersion: '>=1.30.0-0'
