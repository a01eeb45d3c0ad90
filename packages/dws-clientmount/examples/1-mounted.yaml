# A job asks for a Lustre mount on its node. The status becomes { state: mounted, ready: true }.
apiVersion: v1
kind: Namespace
metadata:
  name: compute-01 # By convention, the node's name.
---
apiVersion: dataworkflowservices.github.io/v1alpha7
kind: ClientMount
metadata:
  name: job-scratch
  namespace: compute-01
spec:
  node: compute-01
  desiredState: mounted
  mounts:
    - mountPath: /mnt/job/scratch
      type: lustre
      targetType: directory
      options: ''
      setPermissions: true
      userID: 1000
      groupID: 1000
      device:
        type: lustre
        lustre:
          fileSystemName: scratch
          mgsAddresses: 192.0.2.10@tcp
