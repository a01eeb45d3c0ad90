# The same Nuxeo with a larger size. The claim binaries-pvc grows in place: same UID, same volume.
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
        - storageType: Binaries
          size: 5Gi # was 1Gi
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
        - storageType: NuxeoTmp
          size: 100Mi
          volumeSource:
            emptyDir: {}
