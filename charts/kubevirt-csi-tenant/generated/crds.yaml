# stowage-kubevirt-csi-tenant crds
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenants.csiprovisioner.kubevirt.io
spec:
  group: csiprovisioner.kubevirt.io
  scope: Cluster
  names:
    kind: Tenant
    listKind: TenantList
    plural: tenants
    singular: tenant
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Nodes
          type: integer
          jsonPath: .status.nodePlugin.desired
        - name: Up-to-date
          type: integer
          jsonPath: .status.nodePlugin.updated
        - name: Available
          type: integer
          jsonPath: .status.nodePlugin.available
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                imageRepository:
                  type: string
                  description: Accepted and unused. See nodePlugin.
                imageTag:
                  type: string
                  description: Accepted and unused. See nodePlugin.
                storageClasses:
                  type: array
                  items:
                    type: object
                    required:
                      - infraStorageClassName
                    properties:
                      name:
                        type: string
                        description: 'The name of the class. Default: "kubevirt-" and the name of the infra class.'
                      isDefaultClass:
                        type: boolean
                        description: Enforced if given. If absent, an administrator's own choice stands.
                      infraStorageClassName:
                        type: string
                        description: The StorageClass in the infrastructure cluster.
                      bus:
                        type: string
                        description: "The bus on which disks are attached. Default for a new class: scsi."
                      volumeBindingMode:
                        type: string
                        description: Immediate (the default for a new class) or WaitForFirstConsumer.
                      reclaimPolicy:
                        type: string
                        description: Delete (the default for a new class) or Retain.
                      allowVolumeExpansion:
                        type: boolean
                        description: "Default for a new class: false."
                      labels:
                        type: object
                        additionalProperties:
                          type: string
                      zones:
                        type: array
                        items:
                          type: string
                      regions:
                        type: array
                        items:
                          type: string
                      combineTopologies:
                        type: boolean
                        description: A node must be in a listed zone and a listed region. By default either is enough.
                volumeSnapshotClasses:
                  type: array
                  items:
                    type: object
                    required:
                      - infraVolumeSnapshotClass
                    properties:
                      name:
                        type: string
                        description: 'The name of the class. Default: "kubevirt-" and the name of the infra class.'
                      isDefaultClass:
                        type: boolean
                        description: Enforced if given. If absent, an administrator's own choice stands.
                      infraVolumeSnapshotClass:
                        type: string
                        description: The class in the infrastructure cluster.
                      deletionPolicy:
                        type: string
                        description: Delete (the default for a new class) or Retain.
                nodePlugin:
                  type: object
                  properties:
                    driver:
                      type: object
                      properties:
                        image:
                          type: string
                          description: Used as written, whatever --overwrite-registry says.
                        resources:
                          type: object
                          properties:
                            requests:
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                            limits:
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                    registrar:
                      type: object
                      properties:
                        image:
                          type: string
                          description: Used as written, whatever --overwrite-registry says.
                        resources:
                          type: object
                          properties:
                            requests:
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                            limits:
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                    livenessProbe:
                      type: object
                      properties:
                        image:
                          type: string
                          description: Used as written, whatever --overwrite-registry says.
                        resources:
                          type: object
                          properties:
                            requests:
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                            limits:
                              type: object
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                    imagePullPolicy:
                      type: string
                      description: Always (the default), IfNotPresent or Never.
                    imagePullSecrets:
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                    kubeletDir:
                      type: string
                      description: "The kubelet's root directory. Default: /var/lib/kubelet."
                    tolerations:
                      type: array
                      items:
                        type: object
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                          value:
                            type: string
                          effect:
                            type: string
                          tolerationSeconds:
                            type: integer
                            format: int64
                      description: "Default: every taint is tolerated."
                    nodeSelector:
                      type: object
                      additionalProperties:
                        type: string
            status:
              type: object
              properties:
                nodePlugin:
                  type: object
                  required:
                    - desired
                    - updated
                    - available
                  properties:
                    desired:
                      type: integer
                    updated:
                      type: integer
                    available:
                      type: integer
                resourceConditions:
                  type: array
                  items:
                    type: object
                    required:
                      - resource
                      - operationResult
                    properties:
                      resource:
                        type: string
                      operationResult:
                        type: string
                        description: applied, kept, waiting or failed.
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                warnings:
                  type: array
                  items:
                    type: object
                    required:
                      - reason
                      - message
                    properties:
                      reason:
                        type: string
                      message:
                        type: string
                observedGeneration:
                  type: integer
                  format: int64
                  default: -1
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                        format: int64
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
              default: {}
