# Written by `npm run generate`.
apiVersion: v2
name: stowage
description: Six small Kubernetes storage controllers that never lose data, and
  the TypeScript controller runtime under them
version: 0.1.0
appVersion: 0.1.0
dependencies:
  - name: stowage-library
    version: 0.1.0
    repository: file://../stowage-library
  - name: userdata-volumes
    version: 0.1.0
    repository: file://../userdata-volumes
    condition: userdata-volumes.enabled
  - name: nuxeo-pvc
    version: 0.1.0
    repository: file://../nuxeo-pvc
    condition: nuxeo-pvc.enabled
  - name: kubevirt-csi-tenant
    version: 0.1.0
    repository: file://../kubevirt-csi-tenant
    condition: kubevirt-csi-tenant.enabled
  - name: volume-decorator
    version: 0.1.0
    repository: file://../volume-decorator
    condition: volume-decorator.enabled
  - name: dws-clientmount
    version: 0.1.0
    repository: file://../dws-clientmount
    condition: dws-clientmount.enabled
  - name: claim-autogrow
    version: 0.1.0
    repository: file://../claim-autogrow
    condition: claim-autogrow.enabled
kubeVersion: '>=1.30.0-0'
