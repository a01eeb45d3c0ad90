# A Nuxeo with the three forms of storage entry. It yields two claims:
#   kubectl -n nuxeo get nuxeos,pvc
apiVersion: v1
kind: Namespace
metadata:
  name: nuxeo
---
apiVersion: appzygy.net/v1alpha1
kind: Nuxeo
metadata:
  name: archive
  namespace: nuxeo
spec:
  nodeSets:
    - name: web
      replicas: 1
      storage:
        # A default entry: the claim binaries-pvc, in the default class.
        - storageType: Binaries
          size: 1Gi
        # A template entry: the claim archive-data. The template's own request counts, and `size` is not read.
        - storageType: Data
          size: 500Mi
          volumeClaimTemplate:
            metadata:
              name: archive-data
              labels:
                backup: nightly
            spec:
              accessModes: [ReadWriteOnce]
              resources:
                requests:
                  storage: 500Mi
        # A volume source: no claim.
        - storageType: NuxeoTmp
          size: 100Mi
          volumeSource:
            emptyDir: {}
