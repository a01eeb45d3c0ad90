# Written by `npm run generate`.
apiVersion: v2
name: userdata-volumes
description: One volume per user, which follows the user across namespaces
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: stowage-library
    version: 0.1.0
    repository: file://../stowage-library
kubeVersion: '>=1.30.0-0'
