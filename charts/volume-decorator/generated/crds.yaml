# stowage-volume-decorator crds
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: persistentvolumeclaimruntimes.storage.tkestack.io
spec:
  group: storage.tkestack.io
  scope: Namespaced
  names:
    kind: PersistentVolumeClaimRuntime
    listKind: PersistentVolumeClaimRuntimeList
    plural: persistentvolumeclaimruntimes
    singular: persistentvolumeclaimruntime
    shortNames:
      - pvcr
      - pvcrs
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: State
          type: string
          jsonPath: .status.summary.state
        - name: Workloads
          type: string
          jsonPath: .status.summary.workloads
        - name: Nodes
          type: string
          jsonPath: .status.summary.nodes
        - name: Used
          type: string
          jsonPath: .status.summary.used
        - name: Idle
          type: date
          jsonPath: .status.idleSince
        - name: Findings
          type: string
          jsonPath: .status.summary.findings
        - name: Last used by
          type: string
          jsonPath: .status.lastUsedBy.name
          priority: 1
        - name: Sampled
          type: date
          jsonPath: .status.usage.time
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status:
              type: object
              required:
                - statuses
                - use
                - workloads
                - mountedNodes
                - idleAttachments
                - totals
                - usage
                - findings
                - summary
              properties:
                statuses:
                  type: array
                  items:
                    type: string
                    enum:
                      - Creating
                      - Available
                      - InUse
                      - Expanding
                      - Lost
                      - Deleting
                use:
                  type: string
                  enum:
                    - InUse
                    - Idle
                    - Leftover
                    - Unreferenced
                  description: "InUse: a pod or a move uses the claim. Idle: no pod does, but a template, an owner, a user or a clone needs it. Leftover: its StatefulSet was scaled down. Unreferenced: none of these."
                idleSince:
                  type: string
                  format: date-time
                  description: No pod is known to have used the claim since.
                lastUsedBy:
                  type: object
                  required:
                    - apiVersion
                    - kind
                    - name
                    - uid
                  properties:
                    apiVersion:
                      type: string
                    kind:
                      type: string
                    namespace:
                      type: string
                    name:
                      type: string
                    uid:
                      type: string
                workloads:
                  type: array
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                      - name
                      - uid
                      - readOnly
                      - timestamp
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                      namespace:
                        type: string
                      name:
                        type: string
                      uid:
                        type: string
                      readOnly:
                        type: boolean
                      replicas:
                        type: integer
                        format: int32
                      timestamp:
                        type: string
                        format: date-time
                        description: When the workload was first listed here.
                  description: Top-level workloads, those with pods first.
                mountedNodes:
                  type: array
                  items:
                    type: string
                  description: The nodes of the pods that use the claim.
                idleAttachments:
                  type: array
                  items:
                    type: object
                    required:
                      - node
                      - since
                    properties:
                      node:
                        type: string
                      since:
                        type: string
                        format: date-time
                        description: When it was first seen idle.
                  description: Nodes to which the volume is attached though no pod there uses it.
                totals:
                  type: object
                  required:
                    - workloads
                    - mountedNodes
                    - idleAttachments
                  properties:
                    workloads:
                      type: integer
                    mountedNodes:
                      type: integer
                    idleAttachments:
                      type: integer
                  description: The lengths of the lists before they were cut to 20 entries.
                move:
                  type: string
                  description: Where the move stands that has the claim, or whose temporary claim it is.
                usageBytes:
                  type: integer
                  format: int64
                  description: The same as usage.usedBytes. Absent when unknown.
                usage:
                  type: object
                  properties:
                    time:
                      type: string
                      format: date-time
                      description: When the kubelet took the sample.
                    usedBytes:
                      type: integer
                      format: int64
                    availableBytes:
                      type: integer
                      format: int64
                    capacityBytes:
                      type: integer
                      format: int64
                    inodesUsed:
                      type: integer
                      format: int64
                    inodesFree:
                      type: integer
                      format: int64
                    inodes:
                      type: integer
                      format: int64
                    source:
                      type: string
                      description: "How the kubelet was asked: kubelet or apiserver."
                    reason:
                      type: string
                      description: Why there are no figures, or no fresh ones.
                    message:
                      type: string
                    node:
                      type: string
                      description: The node that the reason is about.
                  description: How full the file system is. The last sample outlives the mount.
                usageHistory:
                  type: array
                  items:
                    type: object
                    required:
                      - time
                      - usedBytes
                    properties:
                      time:
                        type: string
                        format: date-time
                        description: By the controller's clock.
                      usedBytes:
                        type: integer
                        format: int64
                  description: Up to three samples, for fullAt.
                fullAt:
                  type: string
                  format: date-time
                  description: When the volume will be full, if it goes on filling as it has.
                findings:
                  type: array
                  items:
                    type: object
                    required:
                      - reason
                      - severity
                      - message
                    properties:
                      reason:
                        type: string
                      severity:
                        type: string
                        enum:
                          - critical
                          - warning
                          - info
                        default: warning
                      message:
                        type: string
                        description: What is wrong, and the next step.
                      command:
                        type: string
                        description: That step, where a command takes it.
                  description: The worst first, with at most one entry for each reason.
                summary:
                  type: object
                  required:
                    - state
                    - workloads
                    - nodes
                    - used
                    - findings
                  properties:
                    state:
                      type: string
                    workloads:
                      type: string
                    nodes:
                      type: string
                    used:
                      type: string
                    findings:
                      type: string
                  description: Text for the columns of kubectl get. Programs should read the other fields.
