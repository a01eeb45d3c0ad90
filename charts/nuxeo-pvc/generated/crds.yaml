# stowage-nuxeo-pvc crds
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nuxeos.appzygy.net
spec:
  group: appzygy.net
  scope: Namespaced
  names:
    kind: Nuxeo
    listKind: NuxeoList
    plural: nuxeos
    singular: nuxeo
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
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - nodeSets
              properties:
                nodeSets:
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                      replicas:
                        type: integer
                      storage:
                        type: array
                        items:
                          type: object
                          required:
                            - storageType
                          properties:
                            storageType:
                              type: string
                              enum:
                                - Binaries
                                - TransientStore
                                - Connect
                                - Data
                                - NuxeoTmp
                            size:
                              x-kubernetes-int-or-string: true
                            volumeClaimTemplate:
                              type: object
                              properties:
                                metadata:
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                    labels:
                                      type: object
                                      additionalProperties:
                                        type: string
                                    annotations:
                                      type: object
                                      additionalProperties:
                                        type: string
                                  x-kubernetes-preserve-unknown-fields: true
                                spec:
                                  type: object
                                  properties:
                                    accessModes:
                                      type: array
                                      items:
                                        type: string
                                    resources:
                                      type: object
                                      properties:
                                        requests:
                                          type: object
                                          properties:
                                            storage:
                                              x-kubernetes-int-or-string: true
                                        limits:
                                          type: object
                                          properties:
                                            storage:
                                              x-kubernetes-int-or-string: true
                                    storageClassName:
                                      type: string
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
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                    volumeAttributesClassName:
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
                              x-kubernetes-preserve-unknown-fields: true
                            volumeSource:
                              type: object
                              properties:
                                persistentVolumeClaim:
                                  type: object
                                  properties:
                                    claimName:
                                      type: string
                                  x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-preserve-unknown-fields: true
                  minItems: 1
              x-kubernetes-preserve-unknown-fields: true
            status:
              type: object
              properties:
                claims:
                  type: array
                  items:
                    type: object
                    required:
                      - state
                    properties:
                      name:
                        type: string
                      state:
                        type: string
                      message:
                        type: string
                      volumeName:
                        type: string
                      capacity:
                        type: string
                warnings:
                  type: array
                  items:
                    type: string
                desiredNodes:
                  type: integer
                availableNodes:
                  type: integer
                status:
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
