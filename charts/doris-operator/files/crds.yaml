---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dorisclusters.doris.selectdb.com
spec:
  group: doris.selectdb.com
  names:
    kind: DorisCluster
    plural: dorisclusters
    shortNames:
    - dcr
    singular: doriscluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.feStatus.componentCondition.phase
      name: FeStatus
      priority: 0
      type: string
    - jsonPath: .status.beStatus.componentCondition.phase
      name: BeStatus
      priority: 0
      type: string
    - jsonPath: .status.cnStatus.componentCondition.phase
      name: CnStatus
      priority: 0
      type: string
    - jsonPath: .status.brokerStatus.componentCondition.phase
      name: BrokerStatus
      priority: 0
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      priority: 0
      type: string
    - jsonPath: .status.doris.master
      name: Master
      priority: 0
      type: string
    - jsonPath: .status.doris.alive
      name: Alive
      priority: 0
      type: string
    - jsonPath: .status.doris.version
      name: Version
      priority: 0
      type: string
    - jsonPath: .status.operation.kind
      name: Operation
      priority: 0
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: An Apache Doris cluster.
        properties:
          spec:
            description: An Apache Doris cluster whose backends hold their own data.
            properties:
              adminUser:
                description: The login for managing nodes, in plain text. Prefer `authSecret`.
                properties:
                  name:
                    description: The user.
                    type: string
                  password:
                    description: The password. Anyone who can read the cluster can read it.
                    type: string
                type: object
              authSecret:
                description: >-
                  A Secret with the keys `username` (default `root`) and `password`, for managing
                  nodes.
                type: string
              bePools:
                description: More sets of backends, each with its own machines, disks or zone. At most 64.
                items:
                  description: A set of backends beside those of `beSpec`.
                  properties:
                    affinity:
                      description: Added to the default, which spreads the pods over nodes.
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - preference
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                    type: object
                                  type: array
                              required:
                              - nodeSelectorTerms
                              type: object
                          type: object
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                          type: object
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                          type: object
                      type: object
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations of the pods.
                      type: object
                    autoResolveLimitCPU:
                      description: Tells Doris the CPU limit, rounded up to whole cores.
                      type: boolean
                    claims:
                      description: Dynamic resource claims of the container.
                      items:
                        properties:
                          name:
                            type: string
                          request:
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    configMapInfo:
                      description: ConfigMaps to mount. The first at `/etc/doris` holds the conf file.
                      properties:
                        configMapName:
                          description: A ConfigMap to mount at `/etc/doris`.
                          type: string
                        configMaps:
                          description: More ConfigMaps.
                          items:
                            description: A ConfigMap and its place.
                            properties:
                              configMapName:
                                description: The ConfigMap.
                                type: string
                              mountPath:
                                description: Default `/etc/doris`.
                                type: string
                            type: object
                          type: array
                        resolveKey:
                          description: "Ignored: the conf file has the name that Doris gives it."
                          type: string
                      type: object
                    containerSecurityContext:
                      description: Security context of the Doris container.
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    deleteClaimsOnScaleIn:
                      description: Deletes a pod's claims once a scale-in has moved its data away.
                      type: boolean
                    enableFeAffinity:
                      description: Prefers nodes that run a frontend.
                      type: boolean
                    enableWorkloadGroup:
                      description: Runs Doris privileged, so that it can manage cgroups for workload groups.
                      type: boolean
                    envVars:
                      description: Environment of the Doris container.
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              fileKeyRef:
                                properties:
                                  key:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  volumeName:
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                    ephemeral:
                      description: >-
                        Makes no claim unasked, so that data outside `persistentVolumes` goes with its
                        pod.
                      type: boolean
                    feAddress:
                      description: Frontends outside this resource to join. Other components fall back to FE's.
                      properties:
                        ServiceName:
                          description: Ignored.
                          type: string
                        endpoints:
                          description: Their addresses.
                          properties:
                            ":address":
                              description: "`address`, as Apache's CRD spelt it up to 25.8.0."
                              items:
                                type: string
                              type: array
                            address:
                              description: Host names or IP addresses.
                              items:
                                type: string
                              type: array
                            port:
                              description: Their query port. Default 9030.
                              format: int64
                              type: integer
                          type: object
                      type: object
                    hostAliases:
                      description: Entries for the pods' hosts file.
                      items:
                        properties:
                          hostnames:
                            items:
                              type: string
                            type: array
                          ip:
                            type: string
                        required:
                        - ip
                        type: object
                      type: array
                    image:
                      description: The Doris image.
                      type: string
                      x-kubernetes-validations:
                      - message: name an image
                        rule: self != ''
                    imagePullSecrets:
                      description: Secrets for pulling images.
                      items:
                        properties:
                          name:
                            type: string
                        type: object
                      type: array
                    limits:
                      additionalProperties:
                        pattern: >-
                          ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                        x-kubernetes-int-or-string: true
                      description: Resources that the container may not exceed.
                      type: object
                    liveTimeout:
                      description: Timeout of the liveness probe in seconds. Default 180.
                      format: int32
                      type: integer
                    location:
                      description: The `tag.location` of its backends. Left out, they keep the one that they have.
                      type: string
                    maxUnavailable:
                      description: >-
                        How many of its pods may restart together in a rollout. Default 1. More restart
                        only while every table keeps a majority of its replicas in other locations.
                      format: uint32
                      minimum: 1.0
                      type: integer
                    name:
                      description: Its StatefulSet is `<cluster>-be-<name>`. A new name is a new pool.
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: Labels that a node must have.
                      type: object
                    persistentVolumes:
                      description: >-
                        Claims for each pod. New FEs, BEs and CNs also get one for each data path that
                        none of these holds.
                      items:
                        description: A claim for each pod.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations of the claims.
                            type: object
                          mountPath:
                            description: >-
                              Where to mount it. Left out, there is one claim for each data path in the conf
                              file.
                            type: string
                          name:
                            description: The start of the claims' names.
                            type: string
                          persistentVolumeClaimSpec:
                            description: The claim. Only its size can change later, and only upwards.
                            properties:
                              accessModes:
                                items:
                                  type: string
                                type: array
                              dataSource:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              dataSourceRef:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              resources:
                                properties:
                                  limits:
                                    additionalProperties:
                                      pattern: >-
                                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      pattern: >-
                                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                type: object
                              selector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                              storageClassName:
                                type: string
                              volumeAttributesClassName:
                                type: string
                              volumeMode:
                                type: string
                              volumeName:
                                type: string
                            type: object
                          provisioner:
                            description: "Who creates the claims: `StatefulSet` (default) or `Operator`."
                            type: string
                        type: object
                      type: array
                    podLabels:
                      additionalProperties:
                        type: string
                      description: Labels of the pods.
                      type: object
                    podTemplate:
                      description: Any fields of a pod template, laid over the operator's by strategic merge.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    readinessProbePolicy:
                      description: Tunes the readiness probe.
                      properties:
                        failureThreshold:
                          description: Default 3.
                          format: int32
                          type: integer
                        periodSeconds:
                          description: Default 5.
                          format: int32
                          type: integer
                        timeoutSeconds:
                          description: Default 1.
                          format: int32
                          type: integer
                      type: object
                    replicas:
                      description: >-
                        The number of pods, at most 10,000. Left out, it is 1 at first and then stays
                        as it is.
                      format: int32
                      minimum: 0.0
                      type: integer
                    requests:
                      additionalProperties:
                        pattern: >-
                          ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                        x-kubernetes-int-or-string: true
                      description: Resources that the container is sure of.
                      type: object
                    secrets:
                      description: Secrets to mount.
                      items:
                        description: A Secret and its place.
                        properties:
                          mountPath:
                            description: Default `/etc/doris`.
                            type: string
                          secretName:
                            description: The Secret.
                            type: string
                        type: object
                      type: array
                    securityContext:
                      description: Security context of the pods.
                      properties:
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        fsGroup:
                          format: int64
                          type: integer
                        fsGroupChangePolicy:
                          type: string
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxChangePolicy:
                          type: string
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        supplementalGroups:
                          items:
                            format: int64
                            type: integer
                          type: array
                        supplementalGroupsPolicy:
                          type: string
                        sysctls:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          type: array
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    service:
                      description: The Service for clients. Brokers have none.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the Service.
                          type: object
                        loadBalancerIP:
                          description: The address to ask of a load balancer.
                          type: string
                        servicePorts:
                          description: Fixed node ports.
                          items:
                            description: A fixed node port.
                            properties:
                              nodePort:
                                description: The port on each node.
                                format: int32
                                type: integer
                              targetPort:
                                description: The Doris port.
                                format: int32
                                type: integer
                            type: object
                          type: array
                        spec:
                          description: Any fields of a Service's spec, laid over the operator's by strategic merge.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type:
                          description: "`ClusterIP` (default), `NodePort` or `LoadBalancer`."
                          type: string
                          x-kubernetes-validations:
                          - message: must be ClusterIP, NodePort or LoadBalancer
                            rule: self in ['', 'ClusterIP', 'NodePort', 'LoadBalancer']
                      type: object
                    serviceAccount:
                      description: The pods' ServiceAccount.
                      type: string
                    skipDefaultSystemInit:
                      description: >-
                        Leaves out the privileged init container that sets `vm.max_map_count` and turns
                        swap off.
                      type: boolean
                    startTimeout:
                      description: Seconds that Doris may take to start. Default 3600, and at least 360.
                      format: int32
                      type: integer
                    systemInitialization:
                      description: A privileged init container.
                      properties:
                        args:
                          description: Its arguments.
                          items:
                            type: string
                          type: array
                        claims:
                          description: Dynamic resource claims of the container.
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        command:
                          description: Its command.
                          items:
                            type: string
                          type: array
                        initImage:
                          description: Default `selectdb/alpine:latest`; for BE, BE's image.
                          type: string
                        limits:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          description: Resources that the container may not exceed.
                          type: object
                        requests:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          description: Resources that the container is sure of.
                          type: object
                      type: object
                    tolerations:
                      description: Taints that the pods tolerate.
                      items:
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            format: int64
                            type: integer
                          value:
                            type: string
                        type: object
                      type: array
                  required:
                  - image
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              beSpec:
                description: "Backends: they hold the data and run queries."
                properties:
                  affinity:
                    description: Added to the default, which spreads the pods over nodes.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  autoResolveLimitCPU:
                    description: Tells Doris the CPU limit, rounded up to whole cores.
                    type: boolean
                  claims:
                    description: Dynamic resource claims of the container.
                    items:
                      properties:
                        name:
                          type: string
                        request:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  configMapInfo:
                    description: ConfigMaps to mount. The first at `/etc/doris` holds the conf file.
                    properties:
                      configMapName:
                        description: A ConfigMap to mount at `/etc/doris`.
                        type: string
                      configMaps:
                        description: More ConfigMaps.
                        items:
                          description: A ConfigMap and its place.
                          properties:
                            configMapName:
                              description: The ConfigMap.
                              type: string
                            mountPath:
                              description: Default `/etc/doris`.
                              type: string
                          type: object
                        type: array
                      resolveKey:
                        description: "Ignored: the conf file has the name that Doris gives it."
                        type: string
                    type: object
                  containerSecurityContext:
                    description: Security context of the Doris container.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              type: string
                            type: array
                          drop:
                            items:
                              type: string
                            type: array
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  deleteClaimsOnScaleIn:
                    description: Deletes a pod's claims once a scale-in has moved its data away.
                    type: boolean
                  enableFeAffinity:
                    description: Prefers nodes that run a frontend.
                    type: boolean
                  enableWorkloadGroup:
                    description: Runs Doris privileged, so that it can manage cgroups for workload groups.
                    type: boolean
                  envVars:
                    description: Environment of the Doris container.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  ephemeral:
                    description: >-
                      Makes no claim unasked, so that data outside `persistentVolumes` goes with its
                      pod.
                    type: boolean
                  feAddress:
                    description: Frontends outside this resource to join. Other components fall back to FE's.
                    properties:
                      ServiceName:
                        description: Ignored.
                        type: string
                      endpoints:
                        description: Their addresses.
                        properties:
                          ":address":
                            description: "`address`, as Apache's CRD spelt it up to 25.8.0."
                            items:
                              type: string
                            type: array
                          address:
                            description: Host names or IP addresses.
                            items:
                              type: string
                            type: array
                          port:
                            description: Their query port. Default 9030.
                            format: int64
                            type: integer
                        type: object
                    type: object
                  hostAliases:
                    description: Entries for the pods' hosts file.
                    items:
                      properties:
                        hostnames:
                          items:
                            type: string
                          type: array
                        ip:
                          type: string
                      required:
                      - ip
                      type: object
                    type: array
                  image:
                    description: The Doris image.
                    type: string
                    x-kubernetes-validations:
                    - message: name an image
                      rule: self != ''
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  limits:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container may not exceed.
                    type: object
                  liveTimeout:
                    description: Timeout of the liveness probe in seconds. Default 180.
                    format: int32
                    type: integer
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a node must have.
                    type: object
                  persistentVolumes:
                    description: >-
                      Claims for each pod. New FEs, BEs and CNs also get one for each data path that
                      none of these holds.
                    items:
                      description: A claim for each pod.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the claims.
                          type: object
                        mountPath:
                          description: >-
                            Where to mount it. Left out, there is one claim for each data path in the conf
                            file.
                          type: string
                        name:
                          description: The start of the claims' names.
                          type: string
                        persistentVolumeClaimSpec:
                          description: The claim. Only its size can change later, and only upwards.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        provisioner:
                          description: "Who creates the claims: `StatefulSet` (default) or `Operator`."
                          type: string
                      type: object
                    type: array
                  podLabels:
                    additionalProperties:
                      type: string
                    description: Labels of the pods.
                    type: object
                  podTemplate:
                    description: Any fields of a pod template, laid over the operator's by strategic merge.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  readinessProbePolicy:
                    description: Tunes the readiness probe.
                    properties:
                      failureThreshold:
                        description: Default 3.
                        format: int32
                        type: integer
                      periodSeconds:
                        description: Default 5.
                        format: int32
                        type: integer
                      timeoutSeconds:
                        description: Default 1.
                        format: int32
                        type: integer
                    type: object
                  replicas:
                    description: >-
                      The number of pods, at most 10,000. Left out, it is 1 at first and then stays
                      as it is.
                    format: int32
                    minimum: 0.0
                    type: integer
                  requests:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container is sure of.
                    type: object
                  secrets:
                    description: Secrets to mount.
                    items:
                      description: A Secret and its place.
                      properties:
                        mountPath:
                          description: Default `/etc/doris`.
                          type: string
                        secretName:
                          description: The Secret.
                          type: string
                      type: object
                    type: array
                  securityContext:
                    description: Security context of the pods.
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  service:
                    description: The Service for clients. Brokers have none.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      loadBalancerIP:
                        description: The address to ask of a load balancer.
                        type: string
                      servicePorts:
                        description: Fixed node ports.
                        items:
                          description: A fixed node port.
                          properties:
                            nodePort:
                              description: The port on each node.
                              format: int32
                              type: integer
                            targetPort:
                              description: The Doris port.
                              format: int32
                              type: integer
                          type: object
                        type: array
                      spec:
                        description: Any fields of a Service's spec, laid over the operator's by strategic merge.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type:
                        description: "`ClusterIP` (default), `NodePort` or `LoadBalancer`."
                        type: string
                        x-kubernetes-validations:
                        - message: must be ClusterIP, NodePort or LoadBalancer
                          rule: self in ['', 'ClusterIP', 'NodePort', 'LoadBalancer']
                    type: object
                  serviceAccount:
                    description: The pods' ServiceAccount.
                    type: string
                  skipDefaultSystemInit:
                    description: >-
                      Leaves out the privileged init container that sets `vm.max_map_count` and turns
                      swap off.
                    type: boolean
                  startTimeout:
                    description: Seconds that Doris may take to start. Default 3600, and at least 360.
                    format: int32
                    type: integer
                  systemInitialization:
                    description: A privileged init container.
                    properties:
                      args:
                        description: Its arguments.
                        items:
                          type: string
                        type: array
                      claims:
                        description: Dynamic resource claims of the container.
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      command:
                        description: Its command.
                        items:
                          type: string
                        type: array
                      initImage:
                        description: Default `selectdb/alpine:latest`; for BE, BE's image.
                        type: string
                      limits:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container may not exceed.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container is sure of.
                        type: object
                    type: object
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                required:
                - image
                type: object
              brokerSpec:
                description: "Brokers: they reach remote file systems."
                properties:
                  affinity:
                    description: Added to the default, which spreads the pods over nodes.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  claims:
                    description: Dynamic resource claims of the container.
                    items:
                      properties:
                        name:
                          type: string
                        request:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  configMapInfo:
                    description: ConfigMaps to mount. The first at `/etc/doris` holds the conf file.
                    properties:
                      configMapName:
                        description: A ConfigMap to mount at `/etc/doris`.
                        type: string
                      configMaps:
                        description: More ConfigMaps.
                        items:
                          description: A ConfigMap and its place.
                          properties:
                            configMapName:
                              description: The ConfigMap.
                              type: string
                            mountPath:
                              description: Default `/etc/doris`.
                              type: string
                          type: object
                        type: array
                      resolveKey:
                        description: "Ignored: the conf file has the name that Doris gives it."
                        type: string
                    type: object
                  containerSecurityContext:
                    description: Security context of the Doris container.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              type: string
                            type: array
                          drop:
                            items:
                              type: string
                            type: array
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  envVars:
                    description: Environment of the Doris container.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  ephemeral:
                    description: >-
                      Makes no claim unasked, so that data outside `persistentVolumes` goes with its
                      pod.
                    type: boolean
                  feAddress:
                    description: Frontends outside this resource to join. Other components fall back to FE's.
                    properties:
                      ServiceName:
                        description: Ignored.
                        type: string
                      endpoints:
                        description: Their addresses.
                        properties:
                          ":address":
                            description: "`address`, as Apache's CRD spelt it up to 25.8.0."
                            items:
                              type: string
                            type: array
                          address:
                            description: Host names or IP addresses.
                            items:
                              type: string
                            type: array
                          port:
                            description: Their query port. Default 9030.
                            format: int64
                            type: integer
                        type: object
                    type: object
                  hostAliases:
                    description: Entries for the pods' hosts file.
                    items:
                      properties:
                        hostnames:
                          items:
                            type: string
                          type: array
                        ip:
                          type: string
                      required:
                      - ip
                      type: object
                    type: array
                  image:
                    description: The Doris image.
                    type: string
                    x-kubernetes-validations:
                    - message: name an image
                      rule: self != ''
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  kickOffAffinityBe:
                    description: Prefers nodes that run a backend.
                    type: boolean
                  limits:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container may not exceed.
                    type: object
                  liveTimeout:
                    description: Timeout of the liveness probe in seconds. Default 180.
                    format: int32
                    type: integer
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a node must have.
                    type: object
                  persistentVolumes:
                    description: >-
                      Claims for each pod. New FEs, BEs and CNs also get one for each data path that
                      none of these holds.
                    items:
                      description: A claim for each pod.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the claims.
                          type: object
                        mountPath:
                          description: >-
                            Where to mount it. Left out, there is one claim for each data path in the conf
                            file.
                          type: string
                        name:
                          description: The start of the claims' names.
                          type: string
                        persistentVolumeClaimSpec:
                          description: The claim. Only its size can change later, and only upwards.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        provisioner:
                          description: "Who creates the claims: `StatefulSet` (default) or `Operator`."
                          type: string
                      type: object
                    type: array
                  podLabels:
                    additionalProperties:
                      type: string
                    description: Labels of the pods.
                    type: object
                  podTemplate:
                    description: Any fields of a pod template, laid over the operator's by strategic merge.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  readinessProbePolicy:
                    description: Tunes the readiness probe.
                    properties:
                      failureThreshold:
                        description: Default 3.
                        format: int32
                        type: integer
                      periodSeconds:
                        description: Default 5.
                        format: int32
                        type: integer
                      timeoutSeconds:
                        description: Default 1.
                        format: int32
                        type: integer
                    type: object
                  replicas:
                    description: >-
                      The number of pods, at most 10,000. Left out, it is 1 at first and then stays
                      as it is.
                    format: int32
                    minimum: 0.0
                    type: integer
                  requests:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container is sure of.
                    type: object
                  secrets:
                    description: Secrets to mount.
                    items:
                      description: A Secret and its place.
                      properties:
                        mountPath:
                          description: Default `/etc/doris`.
                          type: string
                        secretName:
                          description: The Secret.
                          type: string
                      type: object
                    type: array
                  securityContext:
                    description: Security context of the pods.
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  service:
                    description: The Service for clients. Brokers have none.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      loadBalancerIP:
                        description: The address to ask of a load balancer.
                        type: string
                      servicePorts:
                        description: Fixed node ports.
                        items:
                          description: A fixed node port.
                          properties:
                            nodePort:
                              description: The port on each node.
                              format: int32
                              type: integer
                            targetPort:
                              description: The Doris port.
                              format: int32
                              type: integer
                          type: object
                        type: array
                      spec:
                        description: Any fields of a Service's spec, laid over the operator's by strategic merge.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type:
                        description: "`ClusterIP` (default), `NodePort` or `LoadBalancer`."
                        type: string
                    type: object
                  serviceAccount:
                    description: The pods' ServiceAccount.
                    type: string
                  startTimeout:
                    description: Seconds that Doris may take to start. Default 3600, and at least 360.
                    format: int32
                    type: integer
                  systemInitialization:
                    description: A privileged init container.
                    properties:
                      args:
                        description: Its arguments.
                        items:
                          type: string
                        type: array
                      claims:
                        description: Dynamic resource claims of the container.
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      command:
                        description: Its command.
                        items:
                          type: string
                        type: array
                      initImage:
                        description: Default `selectdb/alpine:latest`; for BE, BE's image.
                        type: string
                      limits:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container may not exceed.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container is sure of.
                        type: object
                    type: object
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                required:
                - image
                type: object
              cnSpec:
                description: "Compute nodes: backends that are meant to hold no data."
                properties:
                  affinity:
                    description: Added to the default, which spreads the pods over nodes.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  autoResolveLimitCPU:
                    description: Tells Doris the CPU limit, rounded up to whole cores.
                    type: boolean
                  autoScalingPolicy:
                    description: Hands the number of pods to a HorizontalPodAutoscaler.
                    properties:
                      hpaPolicy:
                        description: What to scale on.
                        properties:
                          behavior:
                            description: How fast to scale.
                            properties:
                              scaleDown:
                                properties:
                                  policies:
                                    items:
                                      properties:
                                        periodSeconds:
                                          format: int32
                                          type: integer
                                        type:
                                          type: string
                                        value:
                                          format: int32
                                          type: integer
                                      required:
                                      - periodSeconds
                                      - type
                                      - value
                                      type: object
                                    type: array
                                  selectPolicy:
                                    type: string
                                  stabilizationWindowSeconds:
                                    format: int32
                                    type: integer
                                  tolerance:
                                    x-kubernetes-int-or-string: true
                                type: object
                              scaleUp:
                                properties:
                                  policies:
                                    items:
                                      properties:
                                        periodSeconds:
                                          format: int32
                                          type: integer
                                        type:
                                          type: string
                                        value:
                                          format: int32
                                          type: integer
                                      required:
                                      - periodSeconds
                                      - type
                                      - value
                                      type: object
                                    type: array
                                  selectPolicy:
                                    type: string
                                  stabilizationWindowSeconds:
                                    format: int32
                                    type: integer
                                  tolerance:
                                    x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          metrics:
                            description: "Default: 80% of the requested CPU."
                            items:
                              properties:
                                containerResource:
                                  properties:
                                    container:
                                      type: string
                                    name:
                                      type: string
                                    target:
                                      properties:
                                        averageUtilization:
                                          format: int32
                                          type: integer
                                        averageValue:
                                          x-kubernetes-int-or-string: true
                                        type:
                                          type: string
                                        value:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - type
                                      type: object
                                  required:
                                  - container
                                  - name
                                  - target
                                  type: object
                                external:
                                  properties:
                                    metric:
                                      properties:
                                        name:
                                          type: string
                                        selector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    target:
                                      properties:
                                        averageUtilization:
                                          format: int32
                                          type: integer
                                        averageValue:
                                          x-kubernetes-int-or-string: true
                                        type:
                                          type: string
                                        value:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - type
                                      type: object
                                  required:
                                  - metric
                                  - target
                                  type: object
                                object:
                                  properties:
                                    describedObject:
                                      properties:
                                        apiVersion:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    metric:
                                      properties:
                                        name:
                                          type: string
                                        selector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    target:
                                      properties:
                                        averageUtilization:
                                          format: int32
                                          type: integer
                                        averageValue:
                                          x-kubernetes-int-or-string: true
                                        type:
                                          type: string
                                        value:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - type
                                      type: object
                                  required:
                                  - describedObject
                                  - metric
                                  - target
                                  type: object
                                pods:
                                  properties:
                                    metric:
                                      properties:
                                        name:
                                          type: string
                                        selector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                      required:
                                      - name
                                      type: object
                                    target:
                                      properties:
                                        averageUtilization:
                                          format: int32
                                          type: integer
                                        averageValue:
                                          x-kubernetes-int-or-string: true
                                        type:
                                          type: string
                                        value:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - type
                                      type: object
                                  required:
                                  - metric
                                  - target
                                  type: object
                                resource:
                                  properties:
                                    name:
                                      type: string
                                    target:
                                      properties:
                                        averageUtilization:
                                          format: int32
                                          type: integer
                                        averageValue:
                                          x-kubernetes-int-or-string: true
                                        type:
                                          type: string
                                        value:
                                          x-kubernetes-int-or-string: true
                                      required:
                                      - type
                                      type: object
                                  required:
                                  - name
                                  - target
                                  type: object
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            type: array
                        type: object
                      maxReplicas:
                        description: The most pods. Without it there is no autoscaler.
                        format: int32
                        type: integer
                      minReplicas:
                        description: The fewest pods. Default 1.
                        format: int32
                        type: integer
                      version:
                        default: v2
                        description: "`v2` (default), or `v1`, which ignores `hpaPolicy`."
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: version must be v1 or v2
                      rule: self.version in ['', 'v1', 'v2']
                    - message: maxReplicas must be at least minReplicas, which is 1 unless set
                      rule: "!has(self.maxReplicas) || self.maxReplicas >= (has(self.minReplicas) ? self.minReplicas : 1)"
                  claims:
                    description: Dynamic resource claims of the container.
                    items:
                      properties:
                        name:
                          type: string
                        request:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  configMapInfo:
                    description: ConfigMaps to mount. The first at `/etc/doris` holds the conf file.
                    properties:
                      configMapName:
                        description: A ConfigMap to mount at `/etc/doris`.
                        type: string
                      configMaps:
                        description: More ConfigMaps.
                        items:
                          description: A ConfigMap and its place.
                          properties:
                            configMapName:
                              description: The ConfigMap.
                              type: string
                            mountPath:
                              description: Default `/etc/doris`.
                              type: string
                          type: object
                        type: array
                      resolveKey:
                        description: "Ignored: the conf file has the name that Doris gives it."
                        type: string
                    type: object
                  containerSecurityContext:
                    description: Security context of the Doris container.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              type: string
                            type: array
                          drop:
                            items:
                              type: string
                            type: array
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  deleteClaimsOnScaleIn:
                    description: Deletes a pod's claims once a scale-in has moved its data away.
                    type: boolean
                  envVars:
                    description: Environment of the Doris container.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  ephemeral:
                    description: >-
                      Makes no claim unasked, so that data outside `persistentVolumes` goes with its
                      pod.
                    type: boolean
                  feAddress:
                    description: Frontends outside this resource to join. Other components fall back to FE's.
                    properties:
                      ServiceName:
                        description: Ignored.
                        type: string
                      endpoints:
                        description: Their addresses.
                        properties:
                          ":address":
                            description: "`address`, as Apache's CRD spelt it up to 25.8.0."
                            items:
                              type: string
                            type: array
                          address:
                            description: Host names or IP addresses.
                            items:
                              type: string
                            type: array
                          port:
                            description: Their query port. Default 9030.
                            format: int64
                            type: integer
                        type: object
                    type: object
                  hostAliases:
                    description: Entries for the pods' hosts file.
                    items:
                      properties:
                        hostnames:
                          items:
                            type: string
                          type: array
                        ip:
                          type: string
                      required:
                      - ip
                      type: object
                    type: array
                  image:
                    description: The Doris image.
                    type: string
                    x-kubernetes-validations:
                    - message: name an image
                      rule: self != ''
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  limits:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container may not exceed.
                    type: object
                  liveTimeout:
                    description: Timeout of the liveness probe in seconds. Default 180.
                    format: int32
                    type: integer
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a node must have.
                    type: object
                  persistentVolumes:
                    description: >-
                      Claims for each pod. New FEs, BEs and CNs also get one for each data path that
                      none of these holds.
                    items:
                      description: A claim for each pod.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the claims.
                          type: object
                        mountPath:
                          description: >-
                            Where to mount it. Left out, there is one claim for each data path in the conf
                            file.
                          type: string
                        name:
                          description: The start of the claims' names.
                          type: string
                        persistentVolumeClaimSpec:
                          description: The claim. Only its size can change later, and only upwards.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        provisioner:
                          description: "Who creates the claims: `StatefulSet` (default) or `Operator`."
                          type: string
                      type: object
                    type: array
                  podLabels:
                    additionalProperties:
                      type: string
                    description: Labels of the pods.
                    type: object
                  podTemplate:
                    description: Any fields of a pod template, laid over the operator's by strategic merge.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  readinessProbePolicy:
                    description: Tunes the readiness probe.
                    properties:
                      failureThreshold:
                        description: Default 3.
                        format: int32
                        type: integer
                      periodSeconds:
                        description: Default 5.
                        format: int32
                        type: integer
                      timeoutSeconds:
                        description: Default 1.
                        format: int32
                        type: integer
                    type: object
                  replicas:
                    description: >-
                      The number of pods, at most 10,000. Left out, it is 1 at first and then stays
                      as it is.
                    format: int32
                    minimum: 0.0
                    type: integer
                  requests:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container is sure of.
                    type: object
                  secrets:
                    description: Secrets to mount.
                    items:
                      description: A Secret and its place.
                      properties:
                        mountPath:
                          description: Default `/etc/doris`.
                          type: string
                        secretName:
                          description: The Secret.
                          type: string
                      type: object
                    type: array
                  securityContext:
                    description: Security context of the pods.
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  service:
                    description: The Service for clients. Brokers have none.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      loadBalancerIP:
                        description: The address to ask of a load balancer.
                        type: string
                      servicePorts:
                        description: Fixed node ports.
                        items:
                          description: A fixed node port.
                          properties:
                            nodePort:
                              description: The port on each node.
                              format: int32
                              type: integer
                            targetPort:
                              description: The Doris port.
                              format: int32
                              type: integer
                          type: object
                        type: array
                      spec:
                        description: Any fields of a Service's spec, laid over the operator's by strategic merge.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type:
                        description: "`ClusterIP` (default), `NodePort` or `LoadBalancer`."
                        type: string
                        x-kubernetes-validations:
                        - message: must be ClusterIP, NodePort or LoadBalancer
                          rule: self in ['', 'ClusterIP', 'NodePort', 'LoadBalancer']
                    type: object
                  serviceAccount:
                    description: The pods' ServiceAccount.
                    type: string
                  skipDefaultSystemInit:
                    description: >-
                      Leaves out the privileged init container that sets `vm.max_map_count` and turns
                      swap off.
                    type: boolean
                  startTimeout:
                    description: Seconds that Doris may take to start. Default 3600, and at least 360.
                    format: int32
                    type: integer
                  systemInitialization:
                    description: A privileged init container.
                    properties:
                      args:
                        description: Its arguments.
                        items:
                          type: string
                        type: array
                      claims:
                        description: Dynamic resource claims of the container.
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      command:
                        description: Its command.
                        items:
                          type: string
                        type: array
                      initImage:
                        description: Default `selectdb/alpine:latest`; for BE, BE's image.
                        type: string
                      limits:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container may not exceed.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container is sure of.
                        type: object
                    type: object
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                required:
                - image
                type: object
              enableRestartWhenConfigChange:
                description: Restarts FE or BE when a setting in its conf file changes.
                type: boolean
              feSpec:
                description: "Frontends: they hold the metadata and plan queries."
                properties:
                  affinity:
                    description: Added to the default, which spreads the pods over nodes.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  claims:
                    description: Dynamic resource claims of the container.
                    items:
                      properties:
                        name:
                          type: string
                        request:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  configMapInfo:
                    description: ConfigMaps to mount. The first at `/etc/doris` holds the conf file.
                    properties:
                      configMapName:
                        description: A ConfigMap to mount at `/etc/doris`.
                        type: string
                      configMaps:
                        description: More ConfigMaps.
                        items:
                          description: A ConfigMap and its place.
                          properties:
                            configMapName:
                              description: The ConfigMap.
                              type: string
                            mountPath:
                              description: Default `/etc/doris`.
                              type: string
                          type: object
                        type: array
                      resolveKey:
                        description: "Ignored: the conf file has the name that Doris gives it."
                        type: string
                    type: object
                  containerSecurityContext:
                    description: Security context of the Doris container.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              type: string
                            type: array
                          drop:
                            items:
                              type: string
                            type: array
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  electionNumber:
                    description: Pods with a lower ordinal join as followers, the rest as observers. Default 3.
                    format: int32
                    type: integer
                  envVars:
                    description: Environment of the Doris container.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  ephemeral:
                    description: >-
                      Makes no claim unasked, so that data outside `persistentVolumes` goes with its
                      pod.
                    type: boolean
                  feAddress:
                    description: Frontends outside this resource to join. Other components fall back to FE's.
                    properties:
                      ServiceName:
                        description: Ignored.
                        type: string
                      endpoints:
                        description: Their addresses.
                        properties:
                          ":address":
                            description: "`address`, as Apache's CRD spelt it up to 25.8.0."
                            items:
                              type: string
                            type: array
                          address:
                            description: Host names or IP addresses.
                            items:
                              type: string
                            type: array
                          port:
                            description: Their query port. Default 9030.
                            format: int64
                            type: integer
                        type: object
                    type: object
                  hostAliases:
                    description: Entries for the pods' hosts file.
                    items:
                      properties:
                        hostnames:
                          items:
                            type: string
                          type: array
                        ip:
                          type: string
                      required:
                      - ip
                      type: object
                    type: array
                  image:
                    description: The Doris image.
                    type: string
                    x-kubernetes-validations:
                    - message: name an image
                      rule: self != ''
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  limits:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container may not exceed.
                    type: object
                  liveTimeout:
                    description: Timeout of the liveness probe in seconds. Default 180.
                    format: int32
                    type: integer
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a node must have.
                    type: object
                  persistentVolumes:
                    description: >-
                      Claims for each pod. New FEs, BEs and CNs also get one for each data path that
                      none of these holds.
                    items:
                      description: A claim for each pod.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the claims.
                          type: object
                        mountPath:
                          description: >-
                            Where to mount it. Left out, there is one claim for each data path in the conf
                            file.
                          type: string
                        name:
                          description: The start of the claims' names.
                          type: string
                        persistentVolumeClaimSpec:
                          description: The claim. Only its size can change later, and only upwards.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        provisioner:
                          description: "Who creates the claims: `StatefulSet` (default) or `Operator`."
                          type: string
                      type: object
                    type: array
                  podLabels:
                    additionalProperties:
                      type: string
                    description: Labels of the pods.
                    type: object
                  podTemplate:
                    description: Any fields of a pod template, laid over the operator's by strategic merge.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  readinessProbePolicy:
                    description: Tunes the readiness probe.
                    properties:
                      failureThreshold:
                        description: Default 3.
                        format: int32
                        type: integer
                      periodSeconds:
                        description: Default 5.
                        format: int32
                        type: integer
                      timeoutSeconds:
                        description: Default 1.
                        format: int32
                        type: integer
                    type: object
                  replicas:
                    description: >-
                      The number of pods, at most 10,000. Left out, it is 1 at first and then stays
                      as it is.
                    format: int32
                    minimum: 0.0
                    type: integer
                  requests:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container is sure of.
                    type: object
                  secrets:
                    description: Secrets to mount.
                    items:
                      description: A Secret and its place.
                      properties:
                        mountPath:
                          description: Default `/etc/doris`.
                          type: string
                        secretName:
                          description: The Secret.
                          type: string
                      type: object
                    type: array
                  securityContext:
                    description: Security context of the pods.
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  service:
                    description: The Service for clients. Brokers have none.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      loadBalancerIP:
                        description: The address to ask of a load balancer.
                        type: string
                      servicePorts:
                        description: Fixed node ports.
                        items:
                          description: A fixed node port.
                          properties:
                            nodePort:
                              description: The port on each node.
                              format: int32
                              type: integer
                            targetPort:
                              description: The Doris port.
                              format: int32
                              type: integer
                          type: object
                        type: array
                      spec:
                        description: Any fields of a Service's spec, laid over the operator's by strategic merge.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type:
                        description: "`ClusterIP` (default), `NodePort` or `LoadBalancer`."
                        type: string
                        x-kubernetes-validations:
                        - message: must be ClusterIP, NodePort or LoadBalancer
                          rule: self in ['', 'ClusterIP', 'NodePort', 'LoadBalancer']
                    type: object
                  serviceAccount:
                    description: The pods' ServiceAccount.
                    type: string
                  startTimeout:
                    description: Seconds that Doris may take to start. Default 3600, and at least 360.
                    format: int32
                    type: integer
                  systemInitialization:
                    description: A privileged init container.
                    properties:
                      args:
                        description: Its arguments.
                        items:
                          type: string
                        type: array
                      claims:
                        description: Dynamic resource claims of the container.
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      command:
                        description: Its command.
                        items:
                          type: string
                        type: array
                      initImage:
                        description: Default `selectdb/alpine:latest`; for BE, BE's image.
                        type: string
                      limits:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container may not exceed.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container is sure of.
                        type: object
                    type: object
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                required:
                - image
                type: object
              generatePasswords:
                description: >-
                  Whether a new cluster gets generated passwords, in the Secret
                  `<cluster>-generated-passwords`. Default true.
                type: boolean
              hibernate:
                description: >-
                  Stops every pod, and keeps the claims and Doris's members. Unset it to start
                  them again.
                type: boolean
              kerberosInfo:
                description: Kerberos files for every component.
                properties:
                  keytabPath:
                    description: Where Doris looks for the keytabs. Default `/etc/keytab`.
                    type: string
                  keytabSecretName:
                    description: A Secret with keytab files.
                    type: string
                  krb5ConfigMap:
                    description: A ConfigMap with `krb5.conf`.
                    type: string
                type: object
              monitoring:
                description: Creates a PodMonitor for FE and BE. It needs the Prometheus operator's CRDs.
                properties:
                  interval:
                    description: How often to scrape, such as `30s`. The default is Prometheus's.
                    pattern: ^([0-9]+h)?([0-9]+m)?([0-9]+s)?$
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels by which your Prometheus selects PodMonitors.
                    type: object
                type: object
              paused:
                description: Stops all changes. Status is still reported.
                type: boolean
              rootPasswordSecret:
                description: >-
                  A Secret with the key `password`, for Doris's `root` and `admin`. With it, the
                  operator also creates the user of `authSecret`, and an edit of either Secret
                  changes the password in Doris.
                type: string
              sharedPersistentVolumeClaims:
                description: Existing ReadWriteMany claims to mount in every pod.
                items:
                  description: A claim that several pods mount.
                  properties:
                    mountPath:
                      description: Where to mount it. `$DORIS_HOME` and `${DORIS_HOME}` are expanded.
                      type: string
                    persistentVolumeClaimName:
                      description: The claim.
                      type: string
                    supportComponents:
                      description: Any of `fe`, `be`, `cn` and `broker`. Empty means all.
                      items:
                        type: string
                      type: array
                  type: object
                type: array
              tls:
                description: Turns on TLS for FE's query port.
                properties:
                  secretName:
                    description: >-
                      A Secret with the keys `tls.crt`, `tls.key` and `ca.crt`, as cert-manager
                      writes it.
                    type: string
                required:
                - secretName
                type: object
            type: object
          status:
            description: The state of a cluster.
            properties:
              bePoolStatuses:
                description: The pools of backends.
                items:
                  description: The state of one pool of backends.
                  properties:
                    accessService:
                      description: The Service for clients.
                      type: string
                    componentCondition:
                      description: A summary.
                      properties:
                        lastTransitionTime:
                          description: When the phase last changed.
                          format: date-time
                          type: string
                        message:
                          description: Why it is not available.
                          type: string
                        phase:
                          description: |-
                            `initializing`, `reconciling`, `waitScheduling`, `scaling`, `restarting`, `upgrading`,
                            `haveMemberFailed`, `hibernated` or `available`.
                          type: string
                        reason:
                          description: Why it is not available, in one word.
                          type: string
                        subResourceName:
                          description: The StatefulSet.
                          type: string
                      required:
                      - message
                      - phase
                      - reason
                      type: object
                    coreConfigMapHashValue:
                      description: "FE and BE: a digest of the settings in the conf file."
                      type: string
                    creatingInstances:
                      description: Pods that are starting or stopping.
                      items:
                        type: string
                      type: array
                    failedInstances:
                      description: Pods that have failed or keep failing.
                      items:
                        type: string
                      type: array
                    horizontalScaler:
                      description: "CN: its autoscaler."
                      properties:
                        name:
                          description: Its name.
                          type: string
                        version:
                          description: The version that the spec asks for.
                          type: string
                      type: object
                    name:
                      description: The pool.
                      type: string
                    runningInstances:
                      description: Pods that are ready.
                      items:
                        type: string
                      type: array
                  required:
                  - componentCondition
                  - name
                  type: object
                type: array
              beStatus:
                description: The backends.
                properties:
                  accessService:
                    description: The Service for clients.
                    type: string
                  componentCondition:
                    description: A summary.
                    properties:
                      lastTransitionTime:
                        description: When the phase last changed.
                        format: date-time
                        type: string
                      message:
                        description: Why it is not available.
                        type: string
                      phase:
                        description: |-
                          `initializing`, `reconciling`, `waitScheduling`, `scaling`, `restarting`, `upgrading`,
                          `haveMemberFailed`, `hibernated` or `available`.
                        type: string
                      reason:
                        description: Why it is not available, in one word.
                        type: string
                      subResourceName:
                        description: The StatefulSet.
                        type: string
                    required:
                    - message
                    - phase
                    - reason
                    type: object
                  coreConfigMapHashValue:
                    description: "FE and BE: a digest of the settings in the conf file."
                    type: string
                  creatingInstances:
                    description: Pods that are starting or stopping.
                    items:
                      type: string
                    type: array
                  failedInstances:
                    description: Pods that have failed or keep failing.
                    items:
                      type: string
                    type: array
                  horizontalScaler:
                    description: "CN: its autoscaler."
                    properties:
                      name:
                        description: Its name.
                        type: string
                      version:
                        description: The version that the spec asks for.
                        type: string
                    type: object
                  runningInstances:
                    description: Pods that are ready.
                    items:
                      type: string
                    type: array
                required:
                - componentCondition
                type: object
              brokerStatus:
                description: The brokers.
                properties:
                  accessService:
                    description: The Service for clients.
                    type: string
                  componentCondition:
                    description: A summary.
                    properties:
                      lastTransitionTime:
                        description: When the phase last changed.
                        format: date-time
                        type: string
                      message:
                        description: Why it is not available.
                        type: string
                      phase:
                        description: |-
                          `initializing`, `reconciling`, `waitScheduling`, `scaling`, `restarting`, `upgrading`,
                          `haveMemberFailed`, `hibernated` or `available`.
                        type: string
                      reason:
                        description: Why it is not available, in one word.
                        type: string
                      subResourceName:
                        description: The StatefulSet.
                        type: string
                    required:
                    - message
                    - phase
                    - reason
                    type: object
                  coreConfigMapHashValue:
                    description: "FE and BE: a digest of the settings in the conf file."
                    type: string
                  creatingInstances:
                    description: Pods that are starting or stopping.
                    items:
                      type: string
                    type: array
                  failedInstances:
                    description: Pods that have failed or keep failing.
                    items:
                      type: string
                    type: array
                  horizontalScaler:
                    description: "CN: its autoscaler."
                    properties:
                      name:
                        description: Its name.
                        type: string
                      version:
                        description: The version that the spec asks for.
                        type: string
                    type: object
                  runningInstances:
                    description: Pods that are ready.
                    items:
                      type: string
                    type: array
                required:
                - componentCondition
                type: object
              cnStatus:
                description: The compute nodes.
                properties:
                  accessService:
                    description: The Service for clients.
                    type: string
                  componentCondition:
                    description: A summary.
                    properties:
                      lastTransitionTime:
                        description: When the phase last changed.
                        format: date-time
                        type: string
                      message:
                        description: Why it is not available.
                        type: string
                      phase:
                        description: |-
                          `initializing`, `reconciling`, `waitScheduling`, `scaling`, `restarting`, `upgrading`,
                          `haveMemberFailed`, `hibernated` or `available`.
                        type: string
                      reason:
                        description: Why it is not available, in one word.
                        type: string
                      subResourceName:
                        description: The StatefulSet.
                        type: string
                    required:
                    - message
                    - phase
                    - reason
                    type: object
                  coreConfigMapHashValue:
                    description: "FE and BE: a digest of the settings in the conf file."
                    type: string
                  creatingInstances:
                    description: Pods that are starting or stopping.
                    items:
                      type: string
                    type: array
                  failedInstances:
                    description: Pods that have failed or keep failing.
                    items:
                      type: string
                    type: array
                  horizontalScaler:
                    description: "CN: its autoscaler."
                    properties:
                      name:
                        description: Its name.
                        type: string
                      version:
                        description: The version that the spec asks for.
                        type: string
                    type: object
                  runningInstances:
                    description: Pods that are ready.
                    items:
                      type: string
                    type: array
                required:
                - componentCondition
                type: object
              conditions:
                description: "`Ready`, `Progressing`, `Degraded` and more."
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              doris:
                description: What Doris itself reports.
                properties:
                  alive:
                    default: ""
                    description: Live and registered members by component, such as `fe 3/3, be 2/3`.
                    type: string
                  dead:
                    description: The members that Doris lists as dead, at most 20.
                    items:
                      type: string
                    type: array
                  master:
                    default: ""
                    description: The master FE's pod, or its host if it runs elsewhere.
                    type: string
                  version:
                    default: ""
                    description: The master's version.
                    type: string
                type: object
              feStatus:
                description: The frontends.
                properties:
                  accessService:
                    description: The Service for clients.
                    type: string
                  componentCondition:
                    description: A summary.
                    properties:
                      lastTransitionTime:
                        description: When the phase last changed.
                        format: date-time
                        type: string
                      message:
                        description: Why it is not available.
                        type: string
                      phase:
                        description: |-
                          `initializing`, `reconciling`, `waitScheduling`, `scaling`, `restarting`, `upgrading`,
                          `haveMemberFailed`, `hibernated` or `available`.
                        type: string
                      reason:
                        description: Why it is not available, in one word.
                        type: string
                      subResourceName:
                        description: The StatefulSet.
                        type: string
                    required:
                    - message
                    - phase
                    - reason
                    type: object
                  coreConfigMapHashValue:
                    description: "FE and BE: a digest of the settings in the conf file."
                    type: string
                  creatingInstances:
                    description: Pods that are starting or stopping.
                    items:
                      type: string
                    type: array
                  failedInstances:
                    description: Pods that have failed or keep failing.
                    items:
                      type: string
                    type: array
                  horizontalScaler:
                    description: "CN: its autoscaler."
                    properties:
                      name:
                        description: Its name.
                        type: string
                      version:
                        description: The version that the spec asks for.
                        type: string
                    type: object
                  runningInstances:
                    description: Pods that are ready.
                    items:
                      type: string
                    type: array
                required:
                - componentCondition
                type: object
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              operation:
                description: The scaling, restart or upgrade that is under way.
                properties:
                  blockedBy:
                    description: Why it is refused or has stopped, as the reason of the `Degraded` condition.
                    type: string
                  component:
                    default: ""
                    description: The group, such as `fe`, `be` or `be-hot`.
                    type: string
                  kind:
                    default: ""
                    description: "`ScaleIn`, `Restart`, `Upgrade`, `Stop` or `Start`."
                    type: string
                  message:
                    default: ""
                    description: What it is doing or waiting for.
                    type: string
                  tabletsLeft:
                    description: Tablets still on the backends that are being decommissioned.
                    format: int64
                    type: integer
                type: object
            type: object
        title: DorisCluster
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dorisdisaggregatedclusters.disaggregated.cluster.doris.com
spec:
  group: disaggregated.cluster.doris.com
  names:
    kind: DorisDisaggregatedCluster
    plural: dorisdisaggregatedclusters
    shortNames:
    - ddc
    singular: dorisdisaggregatedcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.clusterHealth.health
      name: ClusterHealth
      type: string
    - jsonPath: .status.metaServiceStatus.phase
      name: MSPhase
      type: string
    - jsonPath: .status.feStatus.phase
      name: FEPhase
      type: string
    - jsonPath: .status.clusterHealth.cgCount
      name: CGCount
      type: integer
    - jsonPath: .status.clusterHealth.cgAvailableCount
      name: CGAvailableCount
      type: integer
    - jsonPath: .status.clusterHealth.cgFullAvailableCount
      name: CGFullAvailableCount
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.operation.kind
      name: Operation
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: An Apache Doris cluster with storage and compute separated.
        properties:
          spec:
            description: An Apache Doris cluster whose tables live in object storage.
            properties:
              adminUser:
                description: The login for managing nodes, in plain text. Prefer `authSecret`.
                properties:
                  name:
                    description: The user.
                    type: string
                  password:
                    description: The password. Anyone who can read the cluster can read it.
                    type: string
                type: object
              authSecret:
                description: >-
                  A Secret with the keys `username` (default `root`) and `password`, for managing
                  nodes.
                type: string
              computeGroups:
                description: "Groups of backends: they run queries, and hold only a cache. At most 100."
                items:
                  description: A group of backends that serves its own queries.
                  properties:
                    affinity:
                      description: Added to the default, which spreads the pods over nodes.
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - preference
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                    type: object
                                  type: array
                              required:
                              - nodeSelectorTerms
                              type: object
                          type: object
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                          type: object
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                          type: object
                      type: object
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations of the pods.
                      type: object
                    autoResolveLimitCPU:
                      description: Tells Doris the CPU limit, rounded up to whole cores.
                      type: boolean
                    autoScalingPolicy:
                      description: Hands the number of pods to a HorizontalPodAutoscaler.
                      properties:
                        hpaPolicy:
                          description: What to scale on.
                          properties:
                            behavior:
                              description: How fast to scale.
                              properties:
                                scaleDown:
                                  properties:
                                    policies:
                                      items:
                                        properties:
                                          periodSeconds:
                                            format: int32
                                            type: integer
                                          type:
                                            type: string
                                          value:
                                            format: int32
                                            type: integer
                                        required:
                                        - periodSeconds
                                        - type
                                        - value
                                        type: object
                                      type: array
                                    selectPolicy:
                                      type: string
                                    stabilizationWindowSeconds:
                                      format: int32
                                      type: integer
                                    tolerance:
                                      x-kubernetes-int-or-string: true
                                  type: object
                                scaleUp:
                                  properties:
                                    policies:
                                      items:
                                        properties:
                                          periodSeconds:
                                            format: int32
                                            type: integer
                                          type:
                                            type: string
                                          value:
                                            format: int32
                                            type: integer
                                        required:
                                        - periodSeconds
                                        - type
                                        - value
                                        type: object
                                      type: array
                                    selectPolicy:
                                      type: string
                                    stabilizationWindowSeconds:
                                      format: int32
                                      type: integer
                                    tolerance:
                                      x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            metrics:
                              description: "Default: 80% of the requested CPU."
                              items:
                                properties:
                                  containerResource:
                                    properties:
                                      container:
                                        type: string
                                      name:
                                        type: string
                                      target:
                                        properties:
                                          averageUtilization:
                                            format: int32
                                            type: integer
                                          averageValue:
                                            x-kubernetes-int-or-string: true
                                          type:
                                            type: string
                                          value:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - type
                                        type: object
                                    required:
                                    - container
                                    - name
                                    - target
                                    type: object
                                  external:
                                    properties:
                                      metric:
                                        properties:
                                          name:
                                            type: string
                                          selector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                        required:
                                        - name
                                        type: object
                                      target:
                                        properties:
                                          averageUtilization:
                                            format: int32
                                            type: integer
                                          averageValue:
                                            x-kubernetes-int-or-string: true
                                          type:
                                            type: string
                                          value:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - type
                                        type: object
                                    required:
                                    - metric
                                    - target
                                    type: object
                                  object:
                                    properties:
                                      describedObject:
                                        properties:
                                          apiVersion:
                                            type: string
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                        required:
                                        - kind
                                        - name
                                        type: object
                                      metric:
                                        properties:
                                          name:
                                            type: string
                                          selector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                        required:
                                        - name
                                        type: object
                                      target:
                                        properties:
                                          averageUtilization:
                                            format: int32
                                            type: integer
                                          averageValue:
                                            x-kubernetes-int-or-string: true
                                          type:
                                            type: string
                                          value:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - type
                                        type: object
                                    required:
                                    - describedObject
                                    - metric
                                    - target
                                    type: object
                                  pods:
                                    properties:
                                      metric:
                                        properties:
                                          name:
                                            type: string
                                          selector:
                                            properties:
                                              matchExpressions:
                                                items:
                                                  properties:
                                                    key:
                                                      type: string
                                                    operator:
                                                      type: string
                                                    values:
                                                      items:
                                                        type: string
                                                      type: array
                                                  required:
                                                  - key
                                                  - operator
                                                  type: object
                                                type: array
                                              matchLabels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                            type: object
                                        required:
                                        - name
                                        type: object
                                      target:
                                        properties:
                                          averageUtilization:
                                            format: int32
                                            type: integer
                                          averageValue:
                                            x-kubernetes-int-or-string: true
                                          type:
                                            type: string
                                          value:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - type
                                        type: object
                                    required:
                                    - metric
                                    - target
                                    type: object
                                  resource:
                                    properties:
                                      name:
                                        type: string
                                      target:
                                        properties:
                                          averageUtilization:
                                            format: int32
                                            type: integer
                                          averageValue:
                                            x-kubernetes-int-or-string: true
                                          type:
                                            type: string
                                          value:
                                            x-kubernetes-int-or-string: true
                                        required:
                                        - type
                                        type: object
                                    required:
                                    - name
                                    - target
                                    type: object
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              type: array
                          type: object
                        maxReplicas:
                          description: The most pods. Without it there is no autoscaler.
                          format: int32
                          type: integer
                        minReplicas:
                          description: The fewest pods. Default 1.
                          format: int32
                          type: integer
                        version:
                          default: v2
                          description: "`v2` (default), or `v1`, which ignores `hpaPolicy`."
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: version must be v1 or v2
                        rule: self.version in ['', 'v1', 'v2']
                      - message: maxReplicas must be at least minReplicas, which is 1 unless set
                        rule: "!has(self.maxReplicas) || self.maxReplicas >= (has(self.minReplicas) ? self.minReplicas : 1)"
                    claims:
                      description: Dynamic resource claims of the container.
                      items:
                        properties:
                          name:
                            type: string
                          request:
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    configMaps:
                      description: ConfigMaps to mount. The one at `/etc/doris` holds the conf file.
                      items:
                        description: A ConfigMap and its place.
                        properties:
                          mountPath:
                            description: Default `/etc/doris`.
                            type: string
                          name:
                            description: The ConfigMap.
                            type: string
                        type: object
                      type: array
                    containerSecurityContext:
                      description: Security context of the Doris container.
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    enableWorkloadGroup:
                      description: Runs Doris privileged, so that it can manage cgroups for workload groups.
                      type: boolean
                    envVars:
                      description: Environment of the Doris container. The operator's own variables win.
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              fileKeyRef:
                                properties:
                                  key:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  volumeName:
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                    ephemeral:
                      description: >-
                        Makes no claim unasked for a new FE's metadata, or a new compute group's
                        write-ahead logs.
                      type: boolean
                    hostAliases:
                      description: Entries for the pods' hosts file.
                      items:
                        properties:
                          hostnames:
                            items:
                              type: string
                            type: array
                          ip:
                            type: string
                        required:
                        - ip
                        type: object
                      type: array
                    image:
                      description: The Doris image.
                      type: string
                    imagePullSecrets:
                      description: Secrets for pulling images.
                      items:
                        properties:
                          name:
                            type: string
                        type: object
                      type: array
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels of the pods.
                      type: object
                    limits:
                      additionalProperties:
                        pattern: >-
                          ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                        x-kubernetes-int-or-string: true
                      description: Resources that the container may not exceed.
                      type: object
                    liveTimeout:
                      description: Timeout of the liveness probe in seconds. Default 180.
                      format: int32
                      type: integer
                    logNotStore:
                      description: Makes no claim for the logs.
                      type: boolean
                    maxUnavailable:
                      description: How many of its pods may restart together in a rollout. Default 1.
                      format: uint32
                      minimum: 1.0
                      type: integer
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: Labels that a node must have.
                      type: object
                    persistentVolume:
                      description: >-
                        The older form of `persistentVolumes`, which it overrides. Its claims have
                        other names.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the claims.
                          type: object
                        logNotStore:
                          description: Makes no claim for the logs.
                          type: boolean
                        mountPaths:
                          description: |-
                            Each path gets a claim. Left out, it stands for the paths of logs, metadata and caches in
                            the conf file that no other entry names.
                          items:
                            type: string
                          type: array
                        persistentVolumeClaimSpec:
                          description: Each claim. Only its size can change later, and only upwards.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        provisioner:
                          description: "`operator` has the operator create the claims. Left out, the StatefulSet does."
                          type: string
                      type: object
                    persistentVolumes:
                      description: Claims for each pod. With none, logs and caches go with the pod.
                      items:
                        description: Claims of one shape, for each pod.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations of the claims.
                            type: object
                          logNotStore:
                            description: Makes no claim for the logs.
                            type: boolean
                          mountPaths:
                            description: |-
                              Each path gets a claim. Left out, it stands for the paths of logs, metadata and caches in
                              the conf file that no other entry names.
                            items:
                              type: string
                            type: array
                          persistentVolumeClaimSpec:
                            description: Each claim. Only its size can change later, and only upwards.
                            properties:
                              accessModes:
                                items:
                                  type: string
                                type: array
                              dataSource:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              dataSourceRef:
                                properties:
                                  apiGroup:
                                    type: string
                                  kind:
                                    type: string
                                  name:
                                    type: string
                                  namespace:
                                    type: string
                                required:
                                - kind
                                - name
                                type: object
                              resources:
                                properties:
                                  limits:
                                    additionalProperties:
                                      pattern: >-
                                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                  requests:
                                    additionalProperties:
                                      pattern: >-
                                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      x-kubernetes-int-or-string: true
                                    type: object
                                type: object
                              selector:
                                properties:
                                  matchExpressions:
                                    items:
                                      properties:
                                        key:
                                          type: string
                                        operator:
                                          type: string
                                        values:
                                          items:
                                            type: string
                                          type: array
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    type: object
                                type: object
                              storageClassName:
                                type: string
                              volumeAttributesClassName:
                                type: string
                              volumeMode:
                                type: string
                              volumeName:
                                type: string
                            type: object
                          provisioner:
                            description: "`operator` has the operator create the claims. Left out, the StatefulSet does."
                            type: string
                        type: object
                      type: array
                    podTemplate:
                      description: |-
                        Any field of a pod template, laid over the operator's by strategic merge. Doris's container
                        is called `metaservice`, `fe` or `compute`.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    readinessProbePolicy:
                      description: Tunes the readiness probe.
                      properties:
                        failureThreshold:
                          description: Default 3.
                          format: int32
                          type: integer
                        periodSeconds:
                          description: Default 5.
                          format: int32
                          type: integer
                        timeoutSeconds:
                          description: Default 1.
                          format: int32
                          type: integer
                      type: object
                    replicas:
                      description: |-
                        The number of pods, at most 10,000. Left out, it is 2 at first (1 for a compute group), and
                        then stays as it is.
                      format: int32
                      type: integer
                    requests:
                      additionalProperties:
                        pattern: >-
                          ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                        x-kubernetes-int-or-string: true
                      description: Resources that the container is sure of.
                      type: object
                    secrets:
                      description: Secrets to mount.
                      items:
                        description: A Secret and its place.
                        properties:
                          mountPath:
                            description: Default `/etc/doris`.
                            type: string
                          secretName:
                            description: The Secret.
                            type: string
                        type: object
                      type: array
                    securityContext:
                      description: Security context of the pods.
                      properties:
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        fsGroup:
                          format: int64
                          type: integer
                        fsGroupChangePolicy:
                          type: string
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxChangePolicy:
                          type: string
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        supplementalGroups:
                          items:
                            format: int64
                            type: integer
                          type: array
                        supplementalGroupsPolicy:
                          type: string
                        sysctls:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          type: array
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    service:
                      description: The Service for clients.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the Service.
                          type: object
                        portMaps:
                          description: Fixed node ports. They count only for the type `NodePort`.
                          items:
                            description: A fixed node port.
                            properties:
                              nodePort:
                                description: The port on each node.
                                format: int32
                                type: integer
                              targetPort:
                                description: The Doris port.
                                format: int32
                                type: integer
                            type: object
                          type: array
                        spec:
                          description: Any field of a Service's spec, laid over the operator's by strategic merge.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type:
                          description: "`ClusterIP` (default), `NodePort` or `LoadBalancer`."
                          type: string
                          x-kubernetes-validations:
                          - message: must be ClusterIP, NodePort or LoadBalancer
                            rule: self in ['', 'ClusterIP', 'NodePort', 'LoadBalancer']
                      type: object
                    serviceAccount:
                      description: The pods' ServiceAccount.
                      type: string
                    skipDefaultSystemInit:
                      description: >-
                        Leaves out the privileged init container that sets `vm.max_map_count` and turns
                        swap off.
                      type: boolean
                    startTimeout:
                      description: Seconds that Doris may take to start. Default 3600, and at least 360.
                      format: int32
                      type: integer
                    suspend:
                      description: Stops its pods, and keeps their claims and their places in Doris.
                      type: boolean
                    systemInitialization:
                      description: A privileged init container.
                      properties:
                        args:
                          description: Its arguments.
                          items:
                            type: string
                          type: array
                        claims:
                          description: Dynamic resource claims of the container.
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        command:
                          description: Its command.
                          items:
                            type: string
                          type: array
                        initImage:
                          description: Default `selectdb/alpine:latest`; for BE, BE's image.
                          type: string
                        limits:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          description: Resources that the container may not exceed.
                          type: object
                        requests:
                          additionalProperties:
                            pattern: >-
                              ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                            x-kubernetes-int-or-string: true
                          description: Resources that the container is sure of.
                          type: object
                      type: object
                    tolerations:
                      description: Taints that the pods tolerate.
                      items:
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            format: int64
                            type: integer
                          value:
                            type: string
                        type: object
                      type: array
                    uniqueId:
                      description: |-
                        Lower-case letters, digits, `_` and `-`. With `_` for `-`, it is the group's first name in
                        Doris. Changing it removes the group and adds another.
                      type: string
                  required:
                  - uniqueId
                  type: object
                maxItems: 100
                type: array
              enableDecommission:
                description: >-
                  Before a scale-in stops a backend, Doris hands its tablets to the rest of its
                  group.
                type: boolean
              feSpec:
                description: "Frontends: they hold schemas and users, and plan queries."
                properties:
                  affinity:
                    description: Added to the default, which spreads the pods over nodes.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  claims:
                    description: Dynamic resource claims of the container.
                    items:
                      properties:
                        name:
                          type: string
                        request:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  configMaps:
                    description: ConfigMaps to mount. The one at `/etc/doris` holds the conf file.
                    items:
                      description: A ConfigMap and its place.
                      properties:
                        mountPath:
                          description: Default `/etc/doris`.
                          type: string
                        name:
                          description: The ConfigMap.
                          type: string
                      type: object
                    type: array
                  containerSecurityContext:
                    description: Security context of the Doris container.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              type: string
                            type: array
                          drop:
                            items:
                              type: string
                            type: array
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  electionNumber:
                    description: Pods with a lower ordinal join as followers, the rest as observers. Default 1.
                    format: int32
                    type: integer
                  envVars:
                    description: Environment of the Doris container. The operator's own variables win.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  ephemeral:
                    description: >-
                      Makes no claim unasked for a new FE's metadata, or a new compute group's
                      write-ahead logs.
                    type: boolean
                  hostAliases:
                    description: Entries for the pods' hosts file.
                    items:
                      properties:
                        hostnames:
                          items:
                            type: string
                          type: array
                        ip:
                          type: string
                      required:
                      - ip
                      type: object
                    type: array
                  image:
                    description: The Doris image.
                    type: string
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels of the pods.
                    type: object
                  limits:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container may not exceed.
                    type: object
                  liveTimeout:
                    description: Timeout of the liveness probe in seconds. Default 180.
                    format: int32
                    type: integer
                  logNotStore:
                    description: Makes no claim for the logs.
                    type: boolean
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a node must have.
                    type: object
                  persistentVolume:
                    description: >-
                      The older form of `persistentVolumes`, which it overrides. Its claims have
                      other names.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the claims.
                        type: object
                      logNotStore:
                        description: Makes no claim for the logs.
                        type: boolean
                      mountPaths:
                        description: |-
                          Each path gets a claim. Left out, it stands for the paths of logs, metadata and caches in
                          the conf file that no other entry names.
                        items:
                          type: string
                        type: array
                      persistentVolumeClaimSpec:
                        description: Each claim. Only its size can change later, and only upwards.
                        properties:
                          accessModes:
                            items:
                              type: string
                            type: array
                          dataSource:
                            properties:
                              apiGroup:
                                type: string
                              kind:
                                type: string
                              name:
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          dataSourceRef:
                            properties:
                              apiGroup:
                                type: string
                              kind:
                                type: string
                              name:
                                type: string
                              namespace:
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          resources:
                            properties:
                              limits:
                                additionalProperties:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          selector:
                            properties:
                              matchExpressions:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      items:
                                        type: string
                                      type: array
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                              matchLabels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                          storageClassName:
                            type: string
                          volumeAttributesClassName:
                            type: string
                          volumeMode:
                            type: string
                          volumeName:
                            type: string
                        type: object
                      provisioner:
                        description: "`operator` has the operator create the claims. Left out, the StatefulSet does."
                        type: string
                    type: object
                  persistentVolumes:
                    description: Claims for each pod. With none, logs and caches go with the pod.
                    items:
                      description: Claims of one shape, for each pod.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the claims.
                          type: object
                        logNotStore:
                          description: Makes no claim for the logs.
                          type: boolean
                        mountPaths:
                          description: |-
                            Each path gets a claim. Left out, it stands for the paths of logs, metadata and caches in
                            the conf file that no other entry names.
                          items:
                            type: string
                          type: array
                        persistentVolumeClaimSpec:
                          description: Each claim. Only its size can change later, and only upwards.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        provisioner:
                          description: "`operator` has the operator create the claims. Left out, the StatefulSet does."
                          type: string
                      type: object
                    type: array
                  podTemplate:
                    description: |-
                      Any field of a pod template, laid over the operator's by strategic merge. Doris's container
                      is called `metaservice`, `fe` or `compute`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  readinessProbePolicy:
                    description: Tunes the readiness probe.
                    properties:
                      failureThreshold:
                        description: Default 3.
                        format: int32
                        type: integer
                      periodSeconds:
                        description: Default 5.
                        format: int32
                        type: integer
                      timeoutSeconds:
                        description: Default 1.
                        format: int32
                        type: integer
                    type: object
                  replicas:
                    description: |-
                      The number of pods, at most 10,000. Left out, it is 2 at first (1 for a compute group), and
                      then stays as it is.
                    format: int32
                    type: integer
                  requests:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container is sure of.
                    type: object
                  secrets:
                    description: Secrets to mount.
                    items:
                      description: A Secret and its place.
                      properties:
                        mountPath:
                          description: Default `/etc/doris`.
                          type: string
                        secretName:
                          description: The Secret.
                          type: string
                      type: object
                    type: array
                  securityContext:
                    description: Security context of the pods.
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  service:
                    description: The Service for clients.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      portMaps:
                        description: Fixed node ports. They count only for the type `NodePort`.
                        items:
                          description: A fixed node port.
                          properties:
                            nodePort:
                              description: The port on each node.
                              format: int32
                              type: integer
                            targetPort:
                              description: The Doris port.
                              format: int32
                              type: integer
                          type: object
                        type: array
                      spec:
                        description: Any field of a Service's spec, laid over the operator's by strategic merge.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type:
                        description: "`ClusterIP` (default), `NodePort` or `LoadBalancer`."
                        type: string
                        x-kubernetes-validations:
                        - message: must be ClusterIP, NodePort or LoadBalancer
                          rule: self in ['', 'ClusterIP', 'NodePort', 'LoadBalancer']
                    type: object
                  serviceAccount:
                    description: The pods' ServiceAccount.
                    type: string
                  startTimeout:
                    description: Seconds that Doris may take to start. Default 3600, and at least 360.
                    format: int32
                    type: integer
                  systemInitialization:
                    description: A privileged init container.
                    properties:
                      args:
                        description: Its arguments.
                        items:
                          type: string
                        type: array
                      claims:
                        description: Dynamic resource claims of the container.
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      command:
                        description: Its command.
                        items:
                          type: string
                        type: array
                      initImage:
                        description: Default `selectdb/alpine:latest`; for BE, BE's image.
                        type: string
                      limits:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container may not exceed.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container is sure of.
                        type: object
                    type: object
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                type: object
              generatePasswords:
                description: >-
                  Whether a new cluster gets generated passwords, in the Secret
                  `<cluster>-generated-passwords`. Default true.
                type: boolean
              kerberosInfo:
                description: Kerberos files for frontends and compute groups.
                properties:
                  keytabPath:
                    description: Where Doris looks for the keytabs. Default `/etc/keytab`.
                    type: string
                  keytabSecretName:
                    description: A Secret with keytab files.
                    type: string
                  krb5ConfigMap:
                    description: A ConfigMap with `krb5.conf`.
                    type: string
                type: object
              metaService:
                description: "The meta service: it keeps tablets' metadata and the list of members in FoundationDB."
                properties:
                  affinity:
                    description: Added to the default, which spreads the pods over nodes.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the pods.
                    type: object
                  claims:
                    description: Dynamic resource claims of the container.
                    items:
                      properties:
                        name:
                          type: string
                        request:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  configMaps:
                    description: ConfigMaps to mount. The one at `/etc/doris` holds the conf file.
                    items:
                      description: A ConfigMap and its place.
                      properties:
                        mountPath:
                          description: Default `/etc/doris`.
                          type: string
                        name:
                          description: The ConfigMap.
                          type: string
                      type: object
                    type: array
                  containerSecurityContext:
                    description: Security context of the Doris container.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              type: string
                            type: array
                          drop:
                            items:
                              type: string
                            type: array
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  envVars:
                    description: Environment of the Doris container. The operator's own variables win.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  ephemeral:
                    description: >-
                      Makes no claim unasked for a new FE's metadata, or a new compute group's
                      write-ahead logs.
                    type: boolean
                  fdb:
                    description: Where FoundationDB is. The operator does not run it.
                    properties:
                      address:
                        description: The connection string, as in the file `fdb.cluster`. It wins over the ConfigMap.
                        type: string
                      configMapNamespaceName:
                        description: A ConfigMap whose key `cluster-file` holds the connection string.
                        properties:
                          name:
                            description: Its name.
                            type: string
                          namespace:
                            description: "Its namespace. Default: the cluster's."
                            type: string
                        type: object
                    type: object
                  hostAliases:
                    description: Entries for the pods' hosts file.
                    items:
                      properties:
                        hostnames:
                          items:
                            type: string
                          type: array
                        ip:
                          type: string
                      required:
                      - ip
                      type: object
                    type: array
                  image:
                    description: The Doris image.
                    type: string
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      properties:
                        name:
                          type: string
                      type: object
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels of the pods.
                    type: object
                  limits:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container may not exceed.
                    type: object
                  liveTimeout:
                    description: Timeout of the liveness probe in seconds. Default 180.
                    format: int32
                    type: integer
                  logNotStore:
                    description: Makes no claim for the logs.
                    type: boolean
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a node must have.
                    type: object
                  persistentVolume:
                    description: >-
                      The older form of `persistentVolumes`, which it overrides. Its claims have
                      other names.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the claims.
                        type: object
                      logNotStore:
                        description: Makes no claim for the logs.
                        type: boolean
                      mountPaths:
                        description: |-
                          Each path gets a claim. Left out, it stands for the paths of logs, metadata and caches in
                          the conf file that no other entry names.
                        items:
                          type: string
                        type: array
                      persistentVolumeClaimSpec:
                        description: Each claim. Only its size can change later, and only upwards.
                        properties:
                          accessModes:
                            items:
                              type: string
                            type: array
                          dataSource:
                            properties:
                              apiGroup:
                                type: string
                              kind:
                                type: string
                              name:
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          dataSourceRef:
                            properties:
                              apiGroup:
                                type: string
                              kind:
                                type: string
                              name:
                                type: string
                              namespace:
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          resources:
                            properties:
                              limits:
                                additionalProperties:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  pattern: >-
                                    ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          selector:
                            properties:
                              matchExpressions:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      items:
                                        type: string
                                      type: array
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                              matchLabels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                          storageClassName:
                            type: string
                          volumeAttributesClassName:
                            type: string
                          volumeMode:
                            type: string
                          volumeName:
                            type: string
                        type: object
                      provisioner:
                        description: "`operator` has the operator create the claims. Left out, the StatefulSet does."
                        type: string
                    type: object
                  persistentVolumes:
                    description: Claims for each pod. With none, logs and caches go with the pod.
                    items:
                      description: Claims of one shape, for each pod.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the claims.
                          type: object
                        logNotStore:
                          description: Makes no claim for the logs.
                          type: boolean
                        mountPaths:
                          description: |-
                            Each path gets a claim. Left out, it stands for the paths of logs, metadata and caches in
                            the conf file that no other entry names.
                          items:
                            type: string
                          type: array
                        persistentVolumeClaimSpec:
                          description: Each claim. Only its size can change later, and only upwards.
                          properties:
                            accessModes:
                              items:
                                type: string
                              type: array
                            dataSource:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            dataSourceRef:
                              properties:
                                apiGroup:
                                  type: string
                                kind:
                                  type: string
                                name:
                                  type: string
                                namespace:
                                  type: string
                              required:
                              - kind
                              - name
                              type: object
                            resources:
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: >-
                                      ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              type: object
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                            storageClassName:
                              type: string
                            volumeAttributesClassName:
                              type: string
                            volumeMode:
                              type: string
                            volumeName:
                              type: string
                          type: object
                        provisioner:
                          description: "`operator` has the operator create the claims. Left out, the StatefulSet does."
                          type: string
                      type: object
                    type: array
                  podTemplate:
                    description: |-
                      Any field of a pod template, laid over the operator's by strategic merge. Doris's container
                      is called `metaservice`, `fe` or `compute`.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  readinessProbePolicy:
                    description: Tunes the readiness probe.
                    properties:
                      failureThreshold:
                        description: Default 3.
                        format: int32
                        type: integer
                      periodSeconds:
                        description: Default 5.
                        format: int32
                        type: integer
                      timeoutSeconds:
                        description: Default 1.
                        format: int32
                        type: integer
                    type: object
                  replicas:
                    description: |-
                      The number of pods, at most 10,000. Left out, it is 2 at first (1 for a compute group), and
                      then stays as it is.
                    format: int32
                    type: integer
                  requests:
                    additionalProperties:
                      pattern: >-
                        ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                      x-kubernetes-int-or-string: true
                    description: Resources that the container is sure of.
                    type: object
                  secrets:
                    description: Secrets to mount.
                    items:
                      description: A Secret and its place.
                      properties:
                        mountPath:
                          description: Default `/etc/doris`.
                          type: string
                        secretName:
                          description: The Secret.
                          type: string
                      type: object
                    type: array
                  securityContext:
                    description: Security context of the pods.
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  service:
                    description: The Service for clients.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      portMaps:
                        description: Fixed node ports. They count only for the type `NodePort`.
                        items:
                          description: A fixed node port.
                          properties:
                            nodePort:
                              description: The port on each node.
                              format: int32
                              type: integer
                            targetPort:
                              description: The Doris port.
                              format: int32
                              type: integer
                          type: object
                        type: array
                      spec:
                        description: Any field of a Service's spec, laid over the operator's by strategic merge.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type:
                        description: "`ClusterIP` (default), `NodePort` or `LoadBalancer`."
                        type: string
                        x-kubernetes-validations:
                        - message: must be ClusterIP, NodePort or LoadBalancer
                          rule: self in ['', 'ClusterIP', 'NodePort', 'LoadBalancer']
                    type: object
                  serviceAccount:
                    description: The pods' ServiceAccount.
                    type: string
                  startTimeout:
                    description: Seconds that Doris may take to start. Default 3600, and at least 360.
                    format: int32
                    type: integer
                  systemInitialization:
                    description: A privileged init container.
                    properties:
                      args:
                        description: Its arguments.
                        items:
                          type: string
                        type: array
                      claims:
                        description: Dynamic resource claims of the container.
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      command:
                        description: Its command.
                        items:
                          type: string
                        type: array
                      initImage:
                        description: Default `selectdb/alpine:latest`; for BE, BE's image.
                        type: string
                      limits:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container may not exceed.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: >-
                            ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                          x-kubernetes-int-or-string: true
                        description: Resources that the container is sure of.
                        type: object
                    type: object
                  tolerations:
                    description: Taints that the pods tolerate.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                type: object
              paused:
                description: Stops all changes. Status is still reported.
                type: boolean
              rootPasswordSecret:
                description: >-
                  A Secret with the key `password`, for Doris's `root` and `admin`, as in a
                  DorisCluster.
                type: string
              tls:
                description: Turns on TLS for FE's query port.
                properties:
                  secretName:
                    description: >-
                      A Secret with the keys `tls.crt`, `tls.key` and `ca.crt`, as cert-manager
                      writes it.
                    type: string
                required:
                - secretName
                type: object
            type: object
          status:
            description: The state of a cluster.
            properties:
              clusterHealth:
                description: A summary.
                properties:
                  cgAvailableCount:
                    default: 0
                    description: The compute groups that have a ready pod.
                    format: int32
                    type: integer
                  cgCount:
                    default: 0
                    description: The number of compute groups.
                    format: int32
                    type: integer
                  cgFullAvailableCount:
                    default: 0
                    description: The compute groups whose phase is `Ready`.
                    format: int32
                    type: integer
                  feAvailable:
                    default: false
                    description: Whether most of the followers are ready.
                    type: boolean
                  health:
                    default: ""
                    description: "`green`, `yellow` or `red`."
                    type: string
                type: object
              computeGroupStatuses:
                description: Each compute group.
                items:
                  description: The state of a compute group.
                  properties:
                    availableReplicas:
                      default: 0
                      description: The pods that are ready.
                      format: int32
                      type: integer
                    availableStatus:
                      default: ""
                      description: "`Available` with a ready pod, or else `UnAvailable`."
                      type: string
                    computeGroupId:
                      description: Its id in Doris, which stays when it is renamed there.
                      type: string
                    phase:
                      default: ""
                      description: |-
                        `Ready`, `Reconciling`, `Scaling`, `Decommissioning`, `ScaleDownFailed`, `GracefulRolling`
                        or `Suspended`.
                      type: string
                    replicas:
                      default: 0
                      description: The pods that it should have.
                      format: int32
                      type: integer
                    serviceName:
                      default: ""
                      description: The Service that gives its pods their host names.
                      type: string
                    statefulsetName:
                      default: ""
                      description: Its StatefulSet.
                      type: string
                    suspendReplicas:
                      description: While it is suspended, the pods that it had.
                      format: int32
                      type: integer
                    uniqueId:
                      default: ""
                      description: As in the spec.
                      type: string
                  type: object
                type: array
              conditions:
                description: "`Ready`, `Progressing`, `Degraded` and more."
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              doris:
                description: What Doris itself reports.
                properties:
                  alive:
                    default: ""
                    description: Live and registered members by component, such as `fe 3/3, be 2/3`.
                    type: string
                  dead:
                    description: The members that Doris lists as dead, at most 20.
                    items:
                      type: string
                    type: array
                  master:
                    default: ""
                    description: The master FE's pod, or its host if it runs elsewhere.
                    type: string
                  version:
                    default: ""
                    description: The master's version.
                    type: string
                type: object
              feStatus:
                description: The frontends.
                properties:
                  availableStatus:
                    default: ""
                    description: "`Available` while most of the followers are ready, or else `UnAvailable`."
                    type: string
                  clusterId:
                    default: ""
                    description: The cluster's id in the meta service.
                    type: string
                  phase:
                    default: ""
                    description: "`Ready`, `Reconciling`, `Scaling` or `ScaleDownFailed`."
                    type: string
                type: object
              metaServiceStatus:
                description: The meta service.
                properties:
                  availableStatus:
                    default: ""
                    description: "`Available` with a ready pod, or else `UnAvailable`."
                    type: string
                  metaServiceEndpoint:
                    default: ""
                    description: Its address inside the Kubernetes cluster.
                    type: string
                  msToken:
                    description: "Never set: with this token, anyone can drop the cluster's data."
                    type: string
                  phase:
                    default: ""
                    description: "`Ready`, `Reconciling` or `Scaling`."
                    type: string
                type: object
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              operation:
                description: The scaling, restart or upgrade that is under way.
                properties:
                  blockedBy:
                    description: Why it is refused or has stopped, as the reason of the `Degraded` condition.
                    type: string
                  component:
                    default: ""
                    description: The group, such as `fe`, `be` or `be-hot`.
                    type: string
                  kind:
                    default: ""
                    description: "`ScaleIn`, `Restart`, `Upgrade`, `Stop` or `Start`."
                    type: string
                  message:
                    default: ""
                    description: What it is doing or waiting for.
                    type: string
                  tabletsLeft:
                    description: Tablets still on the backends that are being decommissioned.
                    format: int64
                    type: integer
                type: object
            type: object
        title: DorisDisaggregatedCluster
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dorisbackups.doris.selectdb.com
spec:
  group: doris.selectdb.com
  names:
    kind: DorisBackup
    plural: dorisbackups
    singular: dorisbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Reason
      type: string
    - jsonPath: .status.source.backup
      name: Backup ID
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One full backup of some or all databases of a DorisCluster.
        properties:
          spec:
            description: What to back up, and where to.
            properties:
              clusterName:
                description: The DorisCluster, in this namespace.
                type: string
              databases:
                description: The databases to back up. The default is all of them, without Doris's own.
                items:
                  maxLength: 256
                  minLength: 1
                  type: string
                maxItems: 500
                type: array
              excludeTables:
                description: Tables and views to leave out, each as `database.table`.
                items:
                  maxLength: 512
                  pattern: ^[^.]+\..+$
                  type: string
                maxItems: 1000
                type: array
              s3:
                description: Where the backup goes.
                properties:
                  bucket:
                    description: The bucket's name. It must exist.
                    type: string
                  credentialsSecret:
                    description: >-
                      A Secret with the keys `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if
                      needed, `AWS_SESSION_TOKEN`. Without it, Doris uses the role of its pods.
                    type: string
                  endpoint:
                    description: >-
                      The server's URL, such as `http://minio.storage:9000`. The default is Amazon S3
                      in `region`.
                    type: string
                  path:
                    description: >-
                      A folder in the bucket, such as `doris/prod`. The default is the top of the
                      bucket.
                    type: string
                  pathStyle:
                    description: >-
                      Put the bucket's name in the URL's path, not in the host name. The default is
                      true with an `endpoint` other than Alibaba's or Tencent's, and for a name with a
                      dot.
                    type: boolean
                  region:
                    description: The bucket's region. The default is `us-east-1`.
                    type: string
                  roleArn:
                    description: An IAM role that Doris assumes to reach the bucket.
                    type: string
                required:
                - bucket
                type: object
              timeout:
                description: >-
                  How long a backup may take, with its waiting, such as `6h`. The default is
                  `24h`.
                type: string
            required:
            - clusterName
            - s3
            type: object
          status:
            description: How far the job is.
            properties:
              completionTime:
                description: When the job ended.
                format: date-time
                type: string
              conditions:
                description: "`Progressing`, `Complete` and `Failed`."
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              databases:
                description: One entry for each database, in the order of work.
                items:
                  properties:
                    from:
                      description: "In a restore: the database's name in the backup, if that is another."
                      type: string
                    message:
                      description: Why the database failed.
                      type: string
                    name:
                      description: The database in the cluster.
                      type: string
                    notRejoined:
                      additionalProperties:
                        type: string
                      description: >-
                        The tables that Doris did not let back into their colocation group, each with
                        that group.
                      type: object
                    previousJob:
                      description: >-
                        Doris's last restore of the same snapshot before this one. It tells the two
                        apart.
                      type: string
                    snapshot:
                      description: The snapshot's label in Doris.
                      type: string
                    state:
                      description: "`Pending`, `Submitting`, `Running`, `Complete` or `Failed`."
                      enum:
                      - Pending
                      - Submitting
                      - Running
                      - Complete
                      - Failed
                      type: string
                    tables:
                      description: The number of tables and views.
                      format: int64
                      type: integer
                    timestamp:
                      description: The snapshot's timestamp, as `RESTORE` needs it.
                      type: string
                    uncolocated:
                      additionalProperties:
                        type: string
                      description: >-
                        The live tables that have left their colocation group for the restore, each
                        with that group.
                      type: object
                    waitingSince:
                      description: Since when a temporary partition has held up its backup.
                      format: date-time
                      type: string
                  required:
                  - name
                  - snapshot
                  - state
                  type: object
                type: array
              differences:
                description: >-
                  The first 100 things that a restore did not give back as they were. Absent
                  until it has compared them.
                items:
                  properties:
                    statement:
                      description: The SQL that mends the difference, if any can.
                      type: string
                    what:
                      description: What differs, and why.
                      type: string
                  required:
                  - what
                  type: object
                type: array
              leftOut:
                description: The first 100 databases, tables and views that the backup does not hold.
                items:
                  type: string
                type: array
              phase:
                description: "`Pending`, `Running`, `Complete` or `Failed`. A backup is `Expired` while its schedule deletes it."
                enum:
                - Pending
                - Running
                - Complete
                - Failed
                - Expired
                type: string
              repositoryId:
                description: Doris's ID of the repository that this job uses.
                type: string
              source:
                description: Where the backup is. It can be copied to a DorisRestore's `spec.source`.
                properties:
                  backup:
                    description: >-
                      The backup's ID, or the name that its DorisBackup had. Without it, the restore
                      fails and lists the backups in the bucket.
                    type: string
                  repository:
                    description: The Doris repository that made it. The default is to look for it in the bucket.
                    pattern: ^doris_operator(_[0-9a-f]{12})?$
                    type: string
                  s3:
                    description: Where the backup is.
                    properties:
                      bucket:
                        description: The bucket's name. It must exist.
                        type: string
                      credentialsSecret:
                        description: >-
                          A Secret with the keys `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if
                          needed, `AWS_SESSION_TOKEN`. Without it, Doris uses the role of its pods.
                        type: string
                      endpoint:
                        description: >-
                          The server's URL, such as `http://minio.storage:9000`. The default is Amazon S3
                          in `region`.
                        type: string
                      path:
                        description: >-
                          A folder in the bucket, such as `doris/prod`. The default is the top of the
                          bucket.
                        type: string
                      pathStyle:
                        description: >-
                          Put the bucket's name in the URL's path, not in the host name. The default is
                          true with an `endpoint` other than Alibaba's or Tencent's, and for a name with a
                          dot.
                        type: boolean
                      region:
                        description: The bucket's region. The default is `us-east-1`.
                        type: string
                      roleArn:
                        description: An IAM role that Doris assumes to reach the bucket.
                        type: string
                    required:
                    - bucket
                    type: object
                required:
                - s3
                type: object
              startTime:
                description: When the job stopped waiting.
                format: date-time
                type: string
            type: object
        required:
        - spec
        title: DorisBackup
        type: object
        x-kubernetes-validations:
        - message: "the spec cannot change: create another object"
          rule: self.spec == oldSelf.spec
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dorisrestores.doris.selectdb.com
spec:
  group: doris.selectdb.com
  names:
    kind: DorisRestore
    plural: dorisrestores
    singular: dorisrestore
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Reason
      type: string
    - jsonPath: .status.source.backup
      name: Backup ID
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Restores a backup into a DorisCluster, once.
        properties:
          spec:
            description: What to restore, and where to.
            properties:
              backupName:
                description: A DorisBackup in this namespace. Set either this or `source`.
                type: string
              clusterName:
                description: The DorisCluster to restore into, in this namespace.
                type: string
              databases:
                description: The databases to restore. The default is all that the backup has.
                items:
                  properties:
                    into:
                      description: The database to restore into. It is created if needed. The default is `name`.
                      maxLength: 256
                      minLength: 1
                      type: string
                    name:
                      description: The database's name in the backup.
                      maxLength: 256
                      minLength: 1
                      type: string
                    tables:
                      description: The tables and views to restore. The default is all of them.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  type: object
                maxItems: 500
                type: array
              overwrite:
                description: Replace tables that exist. Without it, the restore fails if one does.
                type: boolean
              replicas:
                description: >-
                  The number of replicas of each restored table. The default is the number that
                  it had.
                format: int32
                maximum: 32767.0
                minimum: 1.0
                type: integer
              source:
                description: A backup in a bucket. It needs no DorisBackup object.
                properties:
                  backup:
                    description: >-
                      The backup's ID, or the name that its DorisBackup had. Without it, the restore
                      fails and lists the backups in the bucket.
                    type: string
                  repository:
                    description: The Doris repository that made it. The default is to look for it in the bucket.
                    pattern: ^doris_operator(_[0-9a-f]{12})?$
                    type: string
                  s3:
                    description: Where the backup is.
                    properties:
                      bucket:
                        description: The bucket's name. It must exist.
                        type: string
                      credentialsSecret:
                        description: >-
                          A Secret with the keys `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if
                          needed, `AWS_SESSION_TOKEN`. Without it, Doris uses the role of its pods.
                        type: string
                      endpoint:
                        description: >-
                          The server's URL, such as `http://minio.storage:9000`. The default is Amazon S3
                          in `region`.
                        type: string
                      path:
                        description: >-
                          A folder in the bucket, such as `doris/prod`. The default is the top of the
                          bucket.
                        type: string
                      pathStyle:
                        description: >-
                          Put the bucket's name in the URL's path, not in the host name. The default is
                          true with an `endpoint` other than Alibaba's or Tencent's, and for a name with a
                          dot.
                        type: boolean
                      region:
                        description: The bucket's region. The default is `us-east-1`.
                        type: string
                      roleArn:
                        description: An IAM role that Doris assumes to reach the bucket.
                        type: string
                    required:
                    - bucket
                    type: object
                required:
                - s3
                type: object
              verify:
                description: "Only test the backup: restore it into scratch databases, compare them, and drop them."
                type: boolean
            required:
            - clusterName
            type: object
          status:
            description: How far the job is.
            properties:
              completionTime:
                description: When the job ended.
                format: date-time
                type: string
              conditions:
                description: "`Progressing`, `Complete` and `Failed`."
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              databases:
                description: One entry for each database, in the order of work.
                items:
                  properties:
                    from:
                      description: "In a restore: the database's name in the backup, if that is another."
                      type: string
                    message:
                      description: Why the database failed.
                      type: string
                    name:
                      description: The database in the cluster.
                      type: string
                    notRejoined:
                      additionalProperties:
                        type: string
                      description: >-
                        The tables that Doris did not let back into their colocation group, each with
                        that group.
                      type: object
                    previousJob:
                      description: >-
                        Doris's last restore of the same snapshot before this one. It tells the two
                        apart.
                      type: string
                    snapshot:
                      description: The snapshot's label in Doris.
                      type: string
                    state:
                      description: "`Pending`, `Submitting`, `Running`, `Complete` or `Failed`."
                      enum:
                      - Pending
                      - Submitting
                      - Running
                      - Complete
                      - Failed
                      type: string
                    tables:
                      description: The number of tables and views.
                      format: int64
                      type: integer
                    timestamp:
                      description: The snapshot's timestamp, as `RESTORE` needs it.
                      type: string
                    uncolocated:
                      additionalProperties:
                        type: string
                      description: >-
                        The live tables that have left their colocation group for the restore, each
                        with that group.
                      type: object
                    waitingSince:
                      description: Since when a temporary partition has held up its backup.
                      format: date-time
                      type: string
                  required:
                  - name
                  - snapshot
                  - state
                  type: object
                type: array
              differences:
                description: >-
                  The first 100 things that a restore did not give back as they were. Absent
                  until it has compared them.
                items:
                  properties:
                    statement:
                      description: The SQL that mends the difference, if any can.
                      type: string
                    what:
                      description: What differs, and why.
                      type: string
                  required:
                  - what
                  type: object
                type: array
              leftOut:
                description: The first 100 databases, tables and views that the backup does not hold.
                items:
                  type: string
                type: array
              phase:
                description: "`Pending`, `Running`, `Complete` or `Failed`. A backup is `Expired` while its schedule deletes it."
                enum:
                - Pending
                - Running
                - Complete
                - Failed
                - Expired
                type: string
              repositoryId:
                description: Doris's ID of the repository that this job uses.
                type: string
              source:
                description: Where the backup is. It can be copied to a DorisRestore's `spec.source`.
                properties:
                  backup:
                    description: >-
                      The backup's ID, or the name that its DorisBackup had. Without it, the restore
                      fails and lists the backups in the bucket.
                    type: string
                  repository:
                    description: The Doris repository that made it. The default is to look for it in the bucket.
                    pattern: ^doris_operator(_[0-9a-f]{12})?$
                    type: string
                  s3:
                    description: Where the backup is.
                    properties:
                      bucket:
                        description: The bucket's name. It must exist.
                        type: string
                      credentialsSecret:
                        description: >-
                          A Secret with the keys `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if
                          needed, `AWS_SESSION_TOKEN`. Without it, Doris uses the role of its pods.
                        type: string
                      endpoint:
                        description: >-
                          The server's URL, such as `http://minio.storage:9000`. The default is Amazon S3
                          in `region`.
                        type: string
                      path:
                        description: >-
                          A folder in the bucket, such as `doris/prod`. The default is the top of the
                          bucket.
                        type: string
                      pathStyle:
                        description: >-
                          Put the bucket's name in the URL's path, not in the host name. The default is
                          true with an `endpoint` other than Alibaba's or Tencent's, and for a name with a
                          dot.
                        type: boolean
                      region:
                        description: The bucket's region. The default is `us-east-1`.
                        type: string
                      roleArn:
                        description: An IAM role that Doris assumes to reach the bucket.
                        type: string
                    required:
                    - bucket
                    type: object
                required:
                - s3
                type: object
              startTime:
                description: When the job stopped waiting.
                format: date-time
                type: string
            type: object
        required:
        - spec
        title: DorisRestore
        type: object
        x-kubernetes-validations:
        - message: "the spec cannot change: create another object"
          rule: self.spec == oldSelf.spec
        - message: set either spec.backupName or spec.source
          rule: has(self.spec.backupName) != has(self.spec.source)
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dorisscheduledbackups.doris.selectdb.com
spec:
  group: doris.selectdb.com
  names:
    kind: DorisScheduledBackup
    plural: dorisscheduledbackups
    singular: dorisscheduledbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.lastSuccessfulTime
      name: Last Success
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Creates DorisBackups on a schedule, and deletes old ones.
        properties:
          spec:
            description: When to back up, and how long to keep each backup.
            properties:
              alertAfter:
                description: >-
                  The age of the last good backup at which the alert fires, such as `26h`. By
                  default it fires when two more backups have come due.
                type: string
              clusterName:
                description: The DorisCluster, in this namespace.
                type: string
              databases:
                description: The databases to back up. The default is all of them, without Doris's own.
                items:
                  maxLength: 256
                  minLength: 1
                  type: string
                maxItems: 500
                type: array
              excludeTables:
                description: Tables and views to leave out, each as `database.table`.
                items:
                  maxLength: 512
                  pattern: ^[^.]+\..+$
                  type: string
                maxItems: 1000
                type: array
              immediate:
                description: Make the first backup at once.
                type: boolean
              retention:
                description: Which backups to delete from the bucket. Without it, none is.
                properties:
                  count:
                    description: Keep at most this many complete backups.
                    format: int32
                    maximum: 100000.0
                    minimum: 1.0
                    type: integer
                  maxAge:
                    description: >-
                      Delete backups older than this, such as `30d`. The last complete one is always
                      kept.
                    type: string
                type: object
              s3:
                description: Where the backup goes.
                properties:
                  bucket:
                    description: The bucket's name. It must exist.
                    type: string
                  credentialsSecret:
                    description: >-
                      A Secret with the keys `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if
                      needed, `AWS_SESSION_TOKEN`. Without it, Doris uses the role of its pods.
                    type: string
                  endpoint:
                    description: >-
                      The server's URL, such as `http://minio.storage:9000`. The default is Amazon S3
                      in `region`.
                    type: string
                  path:
                    description: >-
                      A folder in the bucket, such as `doris/prod`. The default is the top of the
                      bucket.
                    type: string
                  pathStyle:
                    description: >-
                      Put the bucket's name in the URL's path, not in the host name. The default is
                      true with an `endpoint` other than Alibaba's or Tencent's, and for a name with a
                      dot.
                    type: boolean
                  region:
                    description: The bucket's region. The default is `us-east-1`.
                    type: string
                  roleArn:
                    description: An IAM role that Doris assumes to reach the bucket.
                    type: string
                required:
                - bucket
                type: object
              schedule:
                description: >-
                  A cron line, such as `0 2 * * *` or `@daily`. With six fields, the first is
                  seconds.
                type: string
              suspend:
                description: Start and delete no backups. One that has started goes on.
                type: boolean
              timeZone:
                description: The IANA time zone of `schedule`, such as `Europe/Paris`. The default is UTC.
                type: string
              timeout:
                description: >-
                  How long a backup may take, with its waiting, such as `6h`. The default is
                  `24h`.
                type: string
              verify:
                description: Restore each new backup into scratch databases, compare them, and drop them.
                type: boolean
            required:
            - clusterName
            - s3
            - schedule
            type: object
          status:
            description: What has run, and what comes next.
            properties:
              active:
                description: The DorisBackup that has not ended yet.
                type: string
              conditions:
                description: "`Ready`, `LastBackupSucceeded` once a backup has ended, and `Verified` once a verification has."
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastScheduleTime:
                description: When the latest backup was due.
                format: date-time
                type: string
              lastSuccessfulBackup:
                description: The latest DorisBackup that is complete.
                type: string
              lastSuccessfulTime:
                description: When that backup started.
                format: date-time
                type: string
              nextScheduleTime:
                description: When the next backup is due.
                format: date-time
                type: string
            type: object
        required:
        - spec
        title: DorisScheduledBackup
        type: object
        x-kubernetes-validations:
        - message: the name must have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dorisusers.doris.selectdb.com
spec:
  group: doris.selectdb.com
  names:
    kind: DorisUser
    plural: dorisusers
    singular: dorisuser
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.secretName
      name: Secret
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A user of a Doris cluster, with a Secret for its applications.
        properties:
          spec:
            description: A user, and what it may do.
            properties:
              adopt:
                description: >-
                  Take over a user that already exists in Doris. Its password, roles and grants
                  are replaced.
                type: boolean
              clusterName:
                description: >-
                  The DorisCluster or DorisDisaggregatedCluster, in this namespace. It cannot
                  change.
                type: string
              grants:
                description: The user's own privileges. At most 500 entries.
                items:
                  description: >-
                    Privileges on one thing. Name a `database`, a `catalog`, or one of the last
                    four fields.
                  properties:
                    catalog:
                      description: The default is `internal`. `*` is all of Doris.
                      type: string
                    computeGroup:
                      description: A compute group of a disaggregated cluster.
                      type: string
                    database:
                      description: A database, or `*` for all of the catalog.
                      type: string
                    privileges:
                      description: >-
                        Any of `SELECT`, `LOAD`, `ALTER`, `CREATE`, `DROP`, `SHOW_VIEW`, `USAGE`,
                        `GRANT`, `ADMIN` and `NODE`.
                      items:
                        type: string
                      maxItems: 10
                      minItems: 1
                      type: array
                    resource:
                      description: A resource, or `%` for all.
                      type: string
                    storageVault:
                      description: A storage vault of a disaggregated cluster.
                      type: string
                    table:
                      description: The default is all tables of the database.
                      type: string
                    workloadGroup:
                      description: A workload group.
                      type: string
                  required:
                  - privileges
                  type: object
                maxItems: 500
                type: array
              keepOnDelete:
                description: Leave the user in Doris when this object is deleted.
                type: boolean
              passwordSecret:
                description: A Secret with the key `password`. Without it, a password is generated.
                type: string
              properties:
                additionalProperties:
                  type: string
                description: >-
                  Properties as `SET PROPERTY` takes them, such as `max_user_connections` or
                  `resource_tags.location`.
                maxProperties: 50
                type: object
              roles:
                description: The user's roles. They must exist.
                items:
                  maxLength: 64
                  minLength: 1
                  type: string
                maxItems: 100
                type: array
              userName:
                description: The user's name in Doris. The default is this object's. It cannot change.
                maxLength: 64
                minLength: 1
                type: string
            required:
            - clusterName
            type: object
            x-kubernetes-validations:
            - message: "clusterName and userName cannot change: create another object"
              rule: >-
                self.clusterName == oldSelf.clusterName && has(self.userName) ==
                has(oldSelf.userName) && (!has(self.userName) || self.userName == oldSelf.userName)
          status:
            description: Whether Doris has the user as the spec says.
            properties:
              conditions:
                description: "`Ready`."
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              firstProperties:
                additionalProperties:
                  type: string
                description: >-
                  The properties that the user had at first. One that the spec does not set has
                  this value.
                type: object
              secretName:
                description: The Secret with `username`, `password`, `host`, `port` and `jdbc-url`.
                type: string
            type: object
        required:
        - spec
        title: DorisUser
        type: object
    served: true
    storage: true
    subresources:
      status: {}
