# Written by `npm run generate`.
apiVersion: v2
name: claim-autogrow
description: Grows a claim before it fills
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: stowage-library
    version: 0.1.0
    repository: file://../stowage-library
kubeVersion: '>=1.30.0-0'
