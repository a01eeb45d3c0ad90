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
                  enum:
                    - mounted
                    - unmounted
                  type: string
                mounts:
                  type: array
                  minItems: 1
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
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                        type: string
                      targetType:
                        enum:
                          - file
                          - directory
                        type: string
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            enum:
                              - lustre
                              - lvm
                              - reference
                            type: string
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
                                enum:
                                  - nvme
                                type: string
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
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        enum:
                          - mounted
                          - unmounted
                        type: string
                      ready:
                        type: boolean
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
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                      type: string
                    severity:
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                      type: string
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
                  enum:
                    - mounted
                    - unmounted
                  type: string
                mounts:
                  type: array
                  minItems: 1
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
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                        type: string
                      targetType:
                        enum:
                          - file
                          - directory
                        type: string
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            enum:
                              - lustre
                              - lvm
                              - reference
                            type: string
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
                                enum:
                                  - nvme
                                type: string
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
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        enum:
                          - mounted
                          - unmounted
                        type: string
                      ready:
                        type: boolean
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
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                      type: string
                    severity:
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                      type: string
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
                  enum:
                    - mounted
                    - unmounted
                  type: string
                mounts:
                  type: array
                  minItems: 1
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
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                        type: string
                      targetType:
                        enum:
                          - file
                          - directory
                        type: string
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            enum:
                              - lustre
                              - lvm
                              - reference
                            type: string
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
                                enum:
                                  - nvme
                                type: string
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
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        enum:
                          - mounted
                          - unmounted
                        type: string
                      ready:
                        type: boolean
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
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                      type: string
                    severity:
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                      type: string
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
                  enum:
                    - mounted
                    - unmounted
                  type: string
                mounts:
                  type: array
                  minItems: 1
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
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                        type: string
                      targetType:
                        enum:
                          - file
                          - directory
                        type: string
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            enum:
                              - lustre
                              - lvm
                              - reference
                            type: string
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
                                enum:
                                  - nvme
                                type: string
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
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        enum:
                          - mounted
                          - unmounted
                        type: string
                      ready:
                        type: boolean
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
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                      type: string
                    severity:
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                      type: string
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
                  enum:
                    - mounted
                    - unmounted
                  type: string
                mounts:
                  type: array
                  minItems: 1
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
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                        type: string
                      targetType:
                        enum:
                          - file
                          - directory
                        type: string
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            enum:
                              - lustre
                              - lvm
                              - reference
                            type: string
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
                                enum:
                                  - nvme
                                type: string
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
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        enum:
                          - mounted
                          - unmounted
                        type: string
                      ready:
                        type: boolean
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
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                      type: string
                    severity:
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                      type: string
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
                  enum:
                    - mounted
                    - unmounted
                  type: string
                mounts:
                  type: array
                  minItems: 1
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
                        enum:
                          - lustre
                          - xfs
                          - gfs2
                          - none
                        description: '"none" is a raw block device.'
                        type: string
                      targetType:
                        enum:
                          - file
                          - directory
                        type: string
                      options:
                        type: string
                      device:
                        type: object
                        required:
                          - type
                        properties:
                          type:
                            enum:
                              - lustre
                              - lvm
                              - reference
                            type: string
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
                                enum:
                                  - nvme
                                type: string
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
            status:
              type: object
              required:
                - mounts
                - allReady
              properties:
                mounts:
                  type: array
                  description: For each entry of spec.mounts, the state that is aimed at and whether it is reached.
                  items:
                    type: object
                    required:
                      - state
                      - ready
                    properties:
                      state:
                        enum:
                          - mounted
                          - unmounted
                        type: string
                      ready:
                        type: boolean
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
                      enum:
                        - Internal
                        - User
                        - WLM
                      description: Whose fault it is.
                      type: string
                    severity:
                      enum:
                        - Minor
                        - Major
                        - Fatal
                      description: Fatal cannot clear, and ends the job.
                      type: string
                    debugMessage:
                      type: string
                    userMessage:
                      type: string
