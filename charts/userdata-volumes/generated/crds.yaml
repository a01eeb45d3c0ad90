# stowage-userdata-volumes crds
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: uservolumepools.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names:
    kind: UserVolumePool
    listKind: UserVolumePoolList
    plural: uservolumepools
    singular: uservolumepool
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Class
          type: string
          jsonPath: .spec.claimTemplate.storageClassName
        - name: Size
          type: string
          jsonPath: .spec.claimTemplate.resources.requests.storage
        - name: Max
          type: string
          jsonPath: .spec.maxSize
        - name: Homes
          type: integer
          jsonPath: .status.homes
        - name: In-Use
          type: integer
          jsonPath: .status.inUse
        - name: Parked
          type: integer
          jsonPath: .status.parked
        - name: Growing
          type: integer
          jsonPath: .status.growing
        - name: Too-Small
          type: integer
          jsonPath: .status.tooSmall
        - name: Closed
          type: integer
          jsonPath: .status.closed
          priority: 1
        - name: Total
          type: string
          jsonPath: .status.totalSize
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - claimTemplate
                - namespaceSelector
              properties:
                claimTemplate:
                  type: object
                  properties:
                    accessModes:
                      type: array
                      items:
                        type: string
                        enum:
                          - ReadWriteOnce
                          - ReadWriteOncePod
                          - ReadWriteMany
                          - ReadOnlyMany
                    resources:
                      type: object
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            description: A quantity, such as 10Gi.
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            description: A quantity, such as 10Gi.
                    storageClassName:
                      type: string
                    volumeAttributesClassName:
                      type: string
                    volumeMode:
                      type: string
                      enum:
                        - Filesystem
                        - Block
                    selector:
                      type: object
                      properties:
                        matchLabels:
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          type: array
                          items:
                            type: object
                            required:
                              - key
                              - operator
                            properties:
                              key:
                                type: string
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                              values:
                                type: array
                                items:
                                  type: string
                    dataSource:
                      type: object
                      required:
                        - kind
                        - name
                      properties:
                        apiGroup:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                    dataSourceRef:
                      type: object
                      required:
                        - kind
                        - name
                      properties:
                        apiGroup:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                    volumeName:
                      type: string
                      description: Refused, since it would give every user the same volume.
                  description: The spec of each user's first claim.
                namespaceSelector:
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            type: array
                            items:
                              type: string
                  description: The namespaces that homes may enter. {} means all.
                maxSize:
                  x-kubernetes-int-or-string: true
                  description: "The most that a request may ask for. Default: 10 times the template's size."
                retainClaims:
                  type: boolean
                  default: false
                  description: Keep an idle claim until its user asks elsewhere.
                onVolumeLost:
                  type: string
                  enum:
                    - Block
                    - StartEmpty
                  default: Block
                  description: What a user gets whose PersistentVolume has vanished.
              x-kubernetes-validations:
                - rule: "!has(self.maxSize) || !self.claimTemplate.?resources.?requests[?'storage'].hasValue() || !isQuantity(string(self.maxSize)) || !isQuantity(string(self.claimTemplate.resources.requests['storage'])) || !quantity(string(self.claimTemplate.resources.requests['storage'])).isGreaterThan(quantity(string(self.maxSize)))"
                  message: must be at least spec.claimTemplate.resources.requests.storage
                  fieldPath: .maxSize
            status:
              type: object
              properties:
                homes:
                  type: integer
                  description: All homes that have a volume.
                inUse:
                  type: integer
                  description: Those that a pod has.
                parked:
                  type: integer
                  description: Those that have no claim.
                growing:
                  type: integer
                  description: Those whose claim has asked for more than it has.
                tooSmall:
                  type: integer
                  description: Those that are smaller than the template, or than they were granted, and are not growing.
                closed:
                  type: integer
                  description: Those that wait for a delayed purge.
                totalSize:
                  type: string
                  description: The sum of the homes' capacities.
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: uservolumerequests.stowage.dev
spec:
  group: stowage.dev
  scope: Namespaced
  names:
    kind: UserVolumeRequest
    listKind: UserVolumeRequestList
    plural: uservolumerequests
    singular: uservolumerequest
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Pool
          type: string
          jsonPath: .spec.pool
        - name: User
          type: string
          jsonPath: .spec.user
        - name: Claim
          type: string
          jsonPath: .status.claimName
        - name: Volume
          type: string
          jsonPath: .status.volumeName
        - name: Zone
          type: string
          jsonPath: .status.zone
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - pool
                - user
              properties:
                pool:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  description: The name of a UserVolumePool.
                user:
                  type: string
                  minLength: 1
                  maxLength: 255
                  description: Any text, compared exactly.
                claimName:
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  description: "Default: the request's own name."
                size:
                  x-kubernetes-int-or-string: true
                  description: "The least size of the home. Default: that of the pool's template."
                ttlSecondsUnlessOwned:
                  type: integer
                  format: int32
                  minimum: 1
                  description: From this age on, the request is deleted if it has no ownerReferences.
              x-kubernetes-validations:
                - rule: self == oldSelf
                  message: spec is immutable
            status:
              type: object
              properties:
                claimName:
                  type: string
                  description: The claim to mount. It is set as soon as the claim exists.
                claimUID:
                  type: string
                  description: Tells that claim from a namesake.
                volumeName:
                  type: string
                  description: The user's PersistentVolume.
                zone:
                  type: string
                  description: The volume's zone. Several are joined by commas.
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: uservolumereceipts.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names:
    kind: UserVolumeReceipt
    listKind: UserVolumeReceiptList
    plural: uservolumereceipts
    singular: uservolumereceipt
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Pool
          type: string
          jsonPath: .spec.pool
        - name: User
          type: string
          jsonPath: .spec.user
        - name: Volume
          type: string
          jsonPath: .spec.volumeName
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - pool
                - user
                - volumeName
              properties:
                pool:
                  type: string
                user:
                  type: string
                volumeName:
                  type: string
                formerVolumeNames:
                  type: array
                  items:
                    type: string
                  description: Oldest first.
