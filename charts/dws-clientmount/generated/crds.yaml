# stowage-dws-clientmount crds
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clientmounts.dataworkflowservices.github.io
spec:
  group: dataworkflowservices.github.io
  scope: Namespaced
  names:
    kind: ClientMount
    listKind: ClientMountList
    plural: clientmounts
    singular: clientmount
  versions:
    - name: v1alpha7
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: DesiredState
          type: string
          jsonPath: .spec.desiredState
        - name: Ready
          type: boolean
          jsonPath: .status.allReady
        - name: Error
          type: string
          jsonPath: .status.error.severity
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required:
                - node
                - desiredState
                - mounts
              properties:
                node:
                  type: string
                desiredState:
                  type: string
                  enum:
                    - mounted
                    - unmounted
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - mountPath
                      - type
                      - targetType
                      - options
                      - device
                      - setPermissions
                    properties:
                      mountPath:
                        type: string
                        description: The target on the node.
                      type:
                        type: string
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                      targetType:
                        type: string
                        enum:
                          - file
                          - directory
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            type: string
                            enum:
                              - lustre
                              - lvm
                              - reference
                          lustre:
                            type: object
                            required:
                              - fileSystemName
                              - mgsAddresses
                            properties:
                              fileSystemName:
                                type: string
                              mgsAddresses:
                                type: string
                          lvm:
                            type: object
                            required:
                              - deviceType
                            properties:
                              deviceType:
                                type: string
                                enum:
                                  - nvme
                              volumeGroup:
                                type: string
                              logicalVolume:
                                type: string
                              nvmeInfo:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - deviceSerial
                                    - namespaceID
                                    - namespaceGUID
                                  properties:
                                    deviceSerial:
                                      type: string
                                    namespaceID:
                                      type: string
                                    namespaceGUID:
                                      type: string
                          deviceReference:
                            type: object
                            required:
                              - objectReference
                            properties:
                              objectReference:
                                type: object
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
                                  resourceVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                              data:
                                type: integer
                      setPermissions:
                        type: boolean
                        description: Give the target to userID and groupID.
                      userID:
                        type: integer
                        format: int64
                      groupID:
                        type: integer
                        format: int64
                      compute:
                        type: string
                  minItems: 1
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        type: string
                        enum:
                          - mounted
                          - unmounted
                      ready:
                        type: boolean
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                allReady:
                  type: boolean
                error:
                  type: object
                  required:
                    - type
                    - severity
                    - debugMessage
                  properties:
                    type:
                      type: string
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                    severity:
                      type: string
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                    debugMessage:
                      type: string
                    userMessage:
                      type: string
    - name: v1alpha6
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: DesiredState
          type: string
          jsonPath: .spec.desiredState
        - name: Ready
          type: boolean
          jsonPath: .status.allReady
        - name: Error
          type: string
          jsonPath: .status.error.severity
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required:
                - node
                - desiredState
                - mounts
              properties:
                node:
                  type: string
                desiredState:
                  type: string
                  enum:
                    - mounted
                    - unmounted
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - mountPath
                      - type
                      - targetType
                      - options
                      - device
                      - setPermissions
                    properties:
                      mountPath:
                        type: string
                        description: The target on the node.
                      type:
                        type: string
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                      targetType:
                        type: string
                        enum:
                          - file
                          - directory
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            type: string
                            enum:
                              - lustre
                              - lvm
                              - reference
                          lustre:
                            type: object
                            required:
                              - fileSystemName
                              - mgsAddresses
                            properties:
                              fileSystemName:
                                type: string
                              mgsAddresses:
                                type: string
                          lvm:
                            type: object
                            required:
                              - deviceType
                            properties:
                              deviceType:
                                type: string
                                enum:
                                  - nvme
                              volumeGroup:
                                type: string
                              logicalVolume:
                                type: string
                              nvmeInfo:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - deviceSerial
                                    - namespaceID
                                    - namespaceGUID
                                  properties:
                                    deviceSerial:
                                      type: string
                                    namespaceID:
                                      type: string
                                    namespaceGUID:
                                      type: string
                          deviceReference:
                            type: object
                            required:
                              - objectReference
                            properties:
                              objectReference:
                                type: object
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
                                  resourceVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                              data:
                                type: integer
                      setPermissions:
                        type: boolean
                        description: Give the target to userID and groupID.
                      userID:
                        type: integer
                        format: int64
                      groupID:
                        type: integer
                        format: int64
                      compute:
                        type: string
                  minItems: 1
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        type: string
                        enum:
                          - mounted
                          - unmounted
                      ready:
                        type: boolean
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                allReady:
                  type: boolean
                error:
                  type: object
                  required:
                    - type
                    - severity
                    - debugMessage
                  properties:
                    type:
                      type: string
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                    severity:
                      type: string
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                    debugMessage:
                      type: string
                    userMessage:
                      type: string
    - name: v1alpha5
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: DesiredState
          type: string
          jsonPath: .spec.desiredState
        - name: Ready
          type: boolean
          jsonPath: .status.allReady
        - name: Error
          type: string
          jsonPath: .status.error.severity
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required:
                - node
                - desiredState
                - mounts
              properties:
                node:
                  type: string
                desiredState:
                  type: string
                  enum:
                    - mounted
                    - unmounted
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - mountPath
                      - type
                      - targetType
                      - options
                      - device
                      - setPermissions
                    properties:
                      mountPath:
                        type: string
                        description: The target on the node.
                      type:
                        type: string
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                      targetType:
                        type: string
                        enum:
                          - file
                          - directory
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            type: string
                            enum:
                              - lustre
                              - lvm
                              - reference
                          lustre:
                            type: object
                            required:
                              - fileSystemName
                              - mgsAddresses
                            properties:
                              fileSystemName:
                                type: string
                              mgsAddresses:
                                type: string
                          lvm:
                            type: object
                            required:
                              - deviceType
                            properties:
                              deviceType:
                                type: string
                                enum:
                                  - nvme
                              volumeGroup:
                                type: string
                              logicalVolume:
                                type: string
                              nvmeInfo:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - deviceSerial
                                    - namespaceID
                                    - namespaceGUID
                                  properties:
                                    deviceSerial:
                                      type: string
                                    namespaceID:
                                      type: string
                                    namespaceGUID:
                                      type: string
                          deviceReference:
                            type: object
                            required:
                              - objectReference
                            properties:
                              objectReference:
                                type: object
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
                                  resourceVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                              data:
                                type: integer
                      setPermissions:
                        type: boolean
                        description: Give the target to userID and groupID.
                      userID:
                        type: integer
                        format: int64
                      groupID:
                        type: integer
                        format: int64
                      compute:
                        type: string
                  minItems: 1
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        type: string
                        enum:
                          - mounted
                          - unmounted
                      ready:
                        type: boolean
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                allReady:
                  type: boolean
                error:
                  type: object
                  required:
                    - type
                    - severity
                    - debugMessage
                  properties:
                    type:
                      type: string
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                    severity:
                      type: string
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                    debugMessage:
                      type: string
                    userMessage:
                      type: string
    - name: v1alpha4
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: DesiredState
          type: string
          jsonPath: .spec.desiredState
        - name: Ready
          type: boolean
          jsonPath: .status.allReady
        - name: Error
          type: string
          jsonPath: .status.error.severity
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required:
                - node
                - desiredState
                - mounts
              properties:
                node:
                  type: string
                desiredState:
                  type: string
                  enum:
                    - mounted
                    - unmounted
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - mountPath
                      - type
                      - targetType
                      - options
                      - device
                      - setPermissions
                    properties:
                      mountPath:
                        type: string
                        description: The target on the node.
                      type:
                        type: string
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                      targetType:
                        type: string
                        enum:
                          - file
                          - directory
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            type: string
                            enum:
                              - lustre
                              - lvm
                              - reference
                          lustre:
                            type: object
                            required:
                              - fileSystemName
                              - mgsAddresses
                            properties:
                              fileSystemName:
                                type: string
                              mgsAddresses:
                                type: string
                          lvm:
                            type: object
                            required:
                              - deviceType
                            properties:
                              deviceType:
                                type: string
                                enum:
                                  - nvme
                              volumeGroup:
                                type: string
                              logicalVolume:
                                type: string
                              nvmeInfo:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - deviceSerial
                                    - namespaceID
                                    - namespaceGUID
                                  properties:
                                    deviceSerial:
                                      type: string
                                    namespaceID:
                                      type: string
                                    namespaceGUID:
                                      type: string
                          deviceReference:
                            type: object
                            required:
                              - objectReference
                            properties:
                              objectReference:
                                type: object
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
                                  resourceVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                              data:
                                type: integer
                      setPermissions:
                        type: boolean
                        description: Give the target to userID and groupID.
                      userID:
                        type: integer
                        format: int64
                      groupID:
                        type: integer
                        format: int64
                      compute:
                        type: string
                  minItems: 1
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        type: string
                        enum:
                          - mounted
                          - unmounted
                      ready:
                        type: boolean
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                allReady:
                  type: boolean
                error:
                  type: object
                  required:
                    - type
                    - severity
                    - debugMessage
                  properties:
                    type:
                      type: string
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                    severity:
                      type: string
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                    debugMessage:
                      type: string
                    userMessage:
                      type: string
    - name: v1alpha3
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: DesiredState
          type: string
          jsonPath: .spec.desiredState
        - name: Ready
          type: boolean
          jsonPath: .status.allReady
        - name: Error
          type: string
          jsonPath: .status.error.severity
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required:
                - node
                - desiredState
                - mounts
              properties:
                node:
                  type: string
                desiredState:
                  type: string
                  enum:
                    - mounted
                    - unmounted
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - mountPath
                      - type
                      - targetType
                      - options
                      - device
                      - setPermissions
                    properties:
                      mountPath:
                        type: string
                        description: The target on the node.
                      type:
                        type: string
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                      targetType:
                        type: string
                        enum:
                          - file
                          - directory
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            type: string
                            enum:
                              - lustre
                              - lvm
                              - reference
                          lustre:
                            type: object
                            required:
                              - fileSystemName
                              - mgsAddresses
                            properties:
                              fileSystemName:
                                type: string
                              mgsAddresses:
                                type: string
                          lvm:
                            type: object
                            required:
                              - deviceType
                            properties:
                              deviceType:
                                type: string
                                enum:
                                  - nvme
                              volumeGroup:
                                type: string
                              logicalVolume:
                                type: string
                              nvmeInfo:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - deviceSerial
                                    - namespaceID
                                    - namespaceGUID
                                  properties:
                                    deviceSerial:
                                      type: string
                                    namespaceID:
                                      type: string
                                    namespaceGUID:
                                      type: string
                          deviceReference:
                            type: object
                            required:
                              - objectReference
                            properties:
                              objectReference:
                                type: object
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
                                  resourceVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                              data:
                                type: integer
                      setPermissions:
                        type: boolean
                        description: Give the target to userID and groupID.
                      userID:
                        type: integer
                        format: int64
                      groupID:
                        type: integer
                        format: int64
                      compute:
                        type: string
                  minItems: 1
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        type: string
                        enum:
                          - mounted
                          - unmounted
                      ready:
                        type: boolean
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                allReady:
                  type: boolean
                error:
                  type: object
                  required:
                    - type
                    - severity
                    - debugMessage
                  properties:
                    type:
                      type: string
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                    severity:
                      type: string
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                    debugMessage:
                      type: string
                    userMessage:
                      type: string
    - name: v1alpha2
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: DesiredState
          type: string
          jsonPath: .spec.desiredState
        - name: Ready
          type: boolean
          jsonPath: .status.allReady
        - name: Error
          type: string
          jsonPath: .status.error.severity
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required:
                - node
                - desiredState
                - mounts
              properties:
                node:
                  type: string
                desiredState:
                  type: string
                  enum:
                    - mounted
                    - unmounted
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - mountPath
                      - type
                      - targetType
                      - options
                      - device
                      - setPermissions
                    properties:
                      mountPath:
                        type: string
                        description: The target on the node.
                      type:
                        type: string
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                      targetType:
                        type: string
                        enum:
                          - file
                          - directory
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            type: string
                            enum:
                              - lustre
                              - lvm
                              - reference
                          lustre:
                            type: object
                            required:
                              - fileSystemName
                              - mgsAddresses
                            properties:
                              fileSystemName:
                                type: string
                              mgsAddresses:
                                type: string
                          lvm:
                            type: object
                            required:
                              - deviceType
                            properties:
                              deviceType:
                                type: string
                                enum:
                                  - nvme
                              volumeGroup:
                                type: string
                              logicalVolume:
                                type: string
                              nvmeInfo:
                                type: array
                                items:
                                  type: object
                                  required:
                                    - deviceSerial
                                    - namespaceID
                                    - namespaceGUID
                                  properties:
                                    deviceSerial:
                                      type: string
                                    namespaceID:
                                      type: string
                                    namespaceGUID:
                                      type: string
                          deviceReference:
                            type: object
                            required:
                              - objectReference
                            properties:
                              objectReference:
                                type: object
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
                                  resourceVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                              data:
                                type: integer
                      setPermissions:
                        type: boolean
                        description: Give the target to userID and groupID.
                      userID:
                        type: integer
                        format: int64
                      groupID:
                        type: integer
                        format: int64
                      compute:
                        type: string
                  minItems: 1
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        type: string
                        enum:
                          - mounted
                          - unmounted
                      ready:
                        type: boolean
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                allReady:
                  type: boolean
                error:
                  type: object
                  required:
                    - type
                    - severity
                    - debugMessage
                  properties:
                    type:
                      type: string
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                    severity:
                      type: string
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                    debugMessage:
                      type: string
                    userMessage:
                      type: string
