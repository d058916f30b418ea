---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: throughputanomalydetectors.crd.theia.antrea.io
spec:
  group: crd.theia.antrea.io
  names:
    kind: ThroughputAnomalyDetector
    plural: throughputanomalydetectors
    shortNames:
    - tad
    singular: throughputanomalydetector
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .spec.jobType
      name: Type
      type: string
    - jsonPath: .status.summary.series
      name: Series
      type: integer
    - jsonPath: .status.summary.points
      name: Points
      type: integer
    - jsonPath: .status.summary.anomalies
      name: Anomalies
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.errorMsg
      name: Error
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One search for throughput anomalies in the flows that ClickHouse holds.
        properties:
          spec:
            description: What to look at, and how. An edit after the job has ended changes nothing.
            properties:
              aggFlow:
                description: "What one series is: the sum for a `svc` port, a `workload`, a `namespace`, a `pod` or an `external` address, or one `connection`. The default is `svc` for AUTO, and `connection` for the other detectors."
                type: string
              clusterUUID:
                description: >-
                  Only the flows of this Antrea cluster. By default each cluster has its own
                  series. `*` adds all clusters together.
                type: string
              driverCoreRequest:
                description: "For Spark: the driver's CPU request. The default is `200m`."
                type: string
              driverMemory:
                description: "For Spark: the driver's memory. The default is `512M`."
                type: string
              endInterval:
                description: Where the window ends, as an RFC 3339 time.
                format: datetime
                nullable: true
                type: string
              engine:
                description: "Where the job runs: `Embedded` or `Spark`. The default is the controller's `--default-engine`."
                nullable: true
                type: string
              executorCoreRequest:
                description: "For Spark: each executor's CPU request. The default is `200m`."
                type: string
              executorInstances:
                description: "For Spark: how many executors to start. The default, and what 0 means, is 1."
                format: int64
                nullable: true
                type: integer
              executorMemory:
                description: "For Spark: each executor's memory. The default is `512M`."
                type: string
              externalIp:
                description: "For `external`: the destination address."
                type: string
              incremental:
                description: "Set by a schedule on its runs: report only what has arrived since the run before."
                nullable: true
                properties:
                  deletedServices:
                    description: >-
                      The Services that are known to be deleted, as `namespace/name`. They get no row
                      and no alert.
                    items:
                      type: string
                    type: array
                  learnFrom:
                    description: >-
                      Learn from the flow records that end at or after this time, whenever their flow
                      started.
                    format: date-time
                    type: string
                  memory:
                    description: >-
                      Keep the buckets in the series table, and learn from there. It has an effect
                      only on a job whose owner is that schedule, in the same namespace.
                    nullable: true
                    properties:
                      id:
                        description: The schedule's uid.
                        type: string
                      name:
                        description: >-
                          The schedule's `namespace/name`. A later schedule of that name takes over its
                          buckets.
                        nullable: true
                        type: string
                      retention:
                        description: How long a bucket is kept. The default is `5w`.
                        nullable: true
                        type: string
                    required:
                    - id
                    type: object
                  mute:
                    description: Globs of the series that get no row and no alert.
                    items:
                      type: string
                    type: array
                  reportFrom:
                    description: >-
                      Buckets that end at or before this time are only learned from. By default it
                      follows from `since`.
                    format: date-time
                    nullable: true
                    type: string
                  since:
                    description: The records that earlier runs have seen. Without it, every point is new.
                    nullable: true
                    properties:
                      endedBefore:
                        description: Their `flowEndSeconds` is before this.
                        format: date-time
                        type: string
                      insertedBefore:
                        description: Their `timeInserted` is before this.
                        format: date-time
                        type: string
                    required:
                    - endedBefore
                    - insertedBefore
                    type: object
                  until:
                    description: The records that this run sees.
                    properties:
                      endedBefore:
                        description: Their `flowEndSeconds` is before this.
                        format: date-time
                        type: string
                      insertedBefore:
                        description: Their `timeInserted` is before this.
                        format: date-time
                        type: string
                    required:
                    - endedBefore
                    - insertedBefore
                    type: object
                required:
                - learnFrom
                - until
                type: object
              interval:
                description: "For sums: the width of a time bucket, from `1s` to `1d`. Each point is then the rate of both directions in one bucket. The default is `1m` for AUTO. The other detectors have no buckets by default."
                nullable: true
                type: string
              jobType:
                description: "The detector: `AUTO`, `EWMA`, `ARIMA` or `DBSCAN`."
                type: string
              nsIgnoreList:
                description: Leaves out flows from or to these namespaces.
                items:
                  type: string
                type: array
              parameters:
                description: >-
                  Overrides of the detector's defaults. One that the detector does not use is an
                  error.
                nullable: true
                properties:
                  alpha:
                    description: "EWMA: the weight of the newest point, above 0 and at most 1. The default is 0.5."
                    format: double
                    nullable: true
                    type: number
                  eps:
                    description: "DBSCAN: the greatest distance between neighbours. The default is 250,000,000."
                    format: double
                    nullable: true
                    type: number
                  minDuration:
                    description: Reports an incident only when it has lasted this long, such as `5m`.
                    nullable: true
                    type: string
                  minSamples:
                    description: "DBSCAN: how many neighbours, itself included, make a core point. The default is 4."
                    format: int64
                    nullable: true
                    type: integer
                  minThroughput:
                    description: >-
                      Reports nothing where the seen and the expected rate are both under this, in
                      bits a second.
                    format: double
                    nullable: true
                    type: number
                  sensitivity:
                    description: "AUTO: from 0 (fewest false alarms) to 1 (fewest misses). The default is 0.5."
                    format: double
                    nullable: true
                    type: number
                  threshold:
                    description: "EWMA and ARIMA: how many standard deviations are too many. The default is 1."
                    format: double
                    nullable: true
                    type: number
                type: object
              podLabel:
                description: "For `pod`, `workload` and `namespace`: text that the pod's labels contain, in any case, such as `\"app\":\"web\"`."
                type: string
              podName:
                description: "For `pod`: the pod's name. Without it, pods that have the same labels make one series."
                type: string
              podNameSpace:
                description: "For `pod`, `workload` and `namespace`: the pod's namespace. With `pod` it needs `podLabel` or `podName`."
                type: string
              servicePortName:
                description: "For `svc`: the Service's port, such as `shop/web:http`."
                type: string
              startInterval:
                description: >-
                  Where the window starts, as an RFC 3339 time. Without buckets, flows that
                  started earlier are left out.
                format: datetime
                nullable: true
                type: string
            required:
            - jobType
            type: object
          status:
            description: How far the job is, and what it found.
            nullable: true
            properties:
              completedStages:
                description: How many stages are done.
                format: int64
                nullable: true
                type: integer
              conditions:
                description: "`Complete`, and `Failed` once the job has failed."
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
              endTime:
                description: When the job completed or failed.
                format: date-time
                nullable: true
                type: string
              errorMsg:
                description: Why the job failed, or what it is waiting for.
                type: string
              scope:
                description: "Which flows the job sees: `OwnNamespace` (those with one end there) or `AllNamespaces`."
                nullable: true
                type: string
              sparkApplication:
                description: "The job's id, on either engine: the `id` of its rows in ClickHouse."
                type: string
              startTime:
                description: When the job first ran, or was handed to Spark.
                format: date-time
                nullable: true
                type: string
              state:
                description: "`NEW`, `SCHEDULED`, `RUNNING`, and then `COMPLETED` or `FAILED`."
                type: string
              summary:
                description: What a completed job found.
                nullable: true
                properties:
                  anomalies:
                    description: How many points are anomalous. Each is a row in ClickHouse.
                    format: int64
                    type: integer
                  flowsArriving:
                    description: Whether ClickHouse got any flow record lately, whatever the job's filters are.
                    nullable: true
                    type: boolean
                  judgedUntil:
                    description: The end of the last bucket that was judged.
                    format: date-time
                    nullable: true
                    type: string
                  lastFlowTime:
                    description: About when the newest flow record ended.
                    format: date-time
                    nullable: true
                    type: string
                  moreOngoing:
                    description: How many more incidents go on.
                    format: int64
                    nullable: true
                    type: integer
                  muted:
                    description: How many more anomalies were in muted series.
                    format: int64
                    nullable: true
                    type: integer
                  ongoing:
                    description: >-
                      The worst 20 incidents that still go on at the last bucket. An earlier run may
                      have reported them.
                    items:
                      properties:
                        algoCalc:
                          description: What the detector expected. DBSCAN expects nothing, and gives 0.
                          format: double
                          type: number
                        contributors:
                          description: The peers that account for most of the change from normal, largest first.
                          items:
                            description: The other end of some of a series' traffic.
                            properties:
                              address:
                                description: The peer's address. For a workload, that of the pod that changed most.
                                type: string
                              port:
                                description: The destination port of the connections.
                                format: int64
                                type: integer
                              share:
                                description: Its part of the change, from 0 to 1.
                                format: double
                                type: number
                              throughput:
                                description: Its rate during the incident, in bits a second.
                                format: double
                                type: number
                              usual:
                                description: Its rate before the incident, in bits a second.
                                format: double
                                type: number
                              workload:
                                description: The peer's `namespace/workload`, if it is a pod.
                                type: string
                            required:
                            - port
                            - share
                            - throughput
                            - usual
                            type: object
                          type: array
                        detail:
                          description: What was seen, where the throughput does not tell.
                          nullable: true
                          type: string
                        namespace:
                          description: The namespace of the Service or of the pods.
                          type: string
                        reason:
                          description: Why it was flagged, such as `Spike`. A Spark job without buckets does not say.
                          nullable: true
                          type: string
                        series:
                          description: The connection, Service port, workload, namespace, pod or address.
                          type: string
                        since:
                          description: The start of the incident's first bucket.
                          format: date-time
                          nullable: true
                          type: string
                        throughput:
                          description: >-
                            The point's throughput, in bits a second. For an incident that goes on, that of
                            the last bucket.
                          format: double
                          type: number
                        time:
                          description: The point's `flowEndSeconds`. For a bucket, that is its end.
                          format: date-time
                          type: string
                      required:
                      - algoCalc
                      - series
                      - throughput
                      - time
                      type: object
                    type: array
                  points:
                    description: How many points those series have.
                    format: int64
                    nullable: true
                    type: integer
                  series:
                    description: >-
                      How many series were judged. After a Spark job, absent if ClickHouse took too
                      long to count.
                    format: int64
                    nullable: true
                    type: integer
                  shortSeries:
                    description: >-
                      How many of those series were too short for the detector's verdict to mean
                      anything.
                    format: int64
                    nullable: true
                    type: integer
                  warnings:
                    description: What may make the result less useful than it looks.
                    items:
                      properties:
                        message:
                          description: What happened, and what to do about it.
                          type: string
                        reason:
                          description: One word, such as `NoFlowsMatch`.
                          type: string
                      required:
                      - message
                      - reason
                      type: object
                    type: array
                  worst:
                    description: The worst five anomalies, worst first.
                    items:
                      properties:
                        algoCalc:
                          description: What the detector expected. DBSCAN expects nothing, and gives 0.
                          format: double
                          type: number
                        contributors:
                          description: The peers that account for most of the change from normal, largest first.
                          items:
                            description: The other end of some of a series' traffic.
                            properties:
                              address:
                                description: The peer's address. For a workload, that of the pod that changed most.
                                type: string
                              port:
                                description: The destination port of the connections.
                                format: int64
                                type: integer
                              share:
                                description: Its part of the change, from 0 to 1.
                                format: double
                                type: number
                              throughput:
                                description: Its rate during the incident, in bits a second.
                                format: double
                                type: number
                              usual:
                                description: Its rate before the incident, in bits a second.
                                format: double
                                type: number
                              workload:
                                description: The peer's `namespace/workload`, if it is a pod.
                                type: string
                            required:
                            - port
                            - share
                            - throughput
                            - usual
                            type: object
                          type: array
                        detail:
                          description: What was seen, where the throughput does not tell.
                          nullable: true
                          type: string
                        namespace:
                          description: The namespace of the Service or of the pods.
                          type: string
                        reason:
                          description: Why it was flagged, such as `Spike`. A Spark job without buckets does not say.
                          nullable: true
                          type: string
                        series:
                          description: The connection, Service port, workload, namespace, pod or address.
                          type: string
                        since:
                          description: The start of the incident's first bucket.
                          format: date-time
                          nullable: true
                          type: string
                        throughput:
                          description: >-
                            The point's throughput, in bits a second. For an incident that goes on, that of
                            the last bucket.
                          format: double
                          type: number
                        time:
                          description: The point's `flowEndSeconds`. For a bucket, that is its end.
                          format: date-time
                          type: string
                      required:
                      - algoCalc
                      - series
                      - throughput
                      - time
                      type: object
                    type: array
                required:
                - anomalies
                type: object
              totalStages:
                description: How many stages there are.
                format: int64
                nullable: true
                type: integer
            type: object
        required:
        - spec
        title: ThroughputAnomalyDetector
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scheduledthroughputanomalydetectors.crd.theia.antrea.io
spec:
  group: crd.theia.antrea.io
  names:
    kind: ScheduledThroughputAnomalyDetector
    plural: scheduledthroughputanomalydetectors
    shortNames:
    - stad
    singular: scheduledthroughputanomalydetector
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="FlowsArriving")].status
      name: Flows
      priority: 1
      type: string
    - jsonPath: .status.lastSuccessfulTime
      name: Last Success
      type: date
    - jsonPath: .status.lastAnomalyTime
      name: Last Anomaly
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Runs a ThroughputAnomalyDetector on a schedule, and reports each anomaly once.
        properties:
          spec:
            description: When to run which job.
            properties:
              delay:
                description: >-
                  How old a point must be before it is judged, so that all the flows in its sum
                  have arrived. The default is `1m` for sums, and `0s` for single connections.
                nullable: true
                type: string
              failedJobsHistoryLimit:
                description: How many failed runs to keep. The default is 1.
                format: int64
                nullable: true
                type: integer
              keepAnomaliesFor:
                description: >-
                  How long to keep a run that found anomalies, whatever the history limit says.
                  The default is `1w`.
                nullable: true
                type: string
              lookback:
                description: >-
                  How far back a run reads flows to learn from, such as `90m` or `7d`. The
                  default is `12h`.
                nullable: true
                type: string
              mute:
                description: Series that raise no alert and get no rows. They are still learned from.
                items:
                  properties:
                    series:
                      description: >-
                        The whole name of a series, as an alert shows it. `*` matches any text and `?`
                        one character, as in `shop/backup*`.
                      maxLength: 256
                      minLength: 1
                      type: string
                    until:
                      description: The RFC 3339 time at which the mute ends. Without it, it never ends.
                      format: date-time
                      nullable: true
                      type: string
                  required:
                  - series
                  type: object
                maxItems: 100
                type: array
              retention:
                description: >-
                  How long to keep the series' buckets, from which AUTO learns daily and weekly
                  patterns. The default is `5w`.
                nullable: true
                type: string
              schedule:
                description: >-
                  A cron line, such as `*/15 * * * *` or `@hourly`. With six fields, the first is
                  seconds.
                type: string
              successfulJobsHistoryLimit:
                description: How many completed runs to keep, with their rows. The default is 3.
                format: int64
                nullable: true
                type: integer
              suspend:
                description: >-
                  Start no more runs. One that has started goes on, and the first run afterwards
                  catches up.
                nullable: true
                type: boolean
              template:
                description: The job of each run. The schedule sets its window, so it may not have one.
                properties:
                  metadata:
                    description: Labels and annotations for each run.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for each run.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels for each run.
                        type: object
                    type: object
                  spec:
                    description: What to look at, and how. An edit after the job has ended changes nothing.
                    properties:
                      aggFlow:
                        description: "What one series is: the sum for a `svc` port, a `workload`, a `namespace`, a `pod` or an `external` address, or one `connection`. The default is `svc` for AUTO, and `connection` for the other detectors."
                        type: string
                      clusterUUID:
                        description: >-
                          Only the flows of this Antrea cluster. By default each cluster has its own
                          series. `*` adds all clusters together.
                        type: string
                      driverCoreRequest:
                        description: "For Spark: the driver's CPU request. The default is `200m`."
                        type: string
                      driverMemory:
                        description: "For Spark: the driver's memory. The default is `512M`."
                        type: string
                      endInterval:
                        description: Where the window ends, as an RFC 3339 time.
                        format: datetime
                        nullable: true
                        type: string
                      engine:
                        description: "Where the job runs: `Embedded` or `Spark`. The default is the controller's `--default-engine`."
                        nullable: true
                        type: string
                      executorCoreRequest:
                        description: "For Spark: each executor's CPU request. The default is `200m`."
                        type: string
                      executorInstances:
                        description: "For Spark: how many executors to start. The default, and what 0 means, is 1."
                        format: int64
                        nullable: true
                        type: integer
                      executorMemory:
                        description: "For Spark: each executor's memory. The default is `512M`."
                        type: string
                      externalIp:
                        description: "For `external`: the destination address."
                        type: string
                      incremental:
                        description: "Set by a schedule on its runs: report only what has arrived since the run before."
                        nullable: true
                        properties:
                          deletedServices:
                            description: >-
                              The Services that are known to be deleted, as `namespace/name`. They get no row
                              and no alert.
                            items:
                              type: string
                            type: array
                          learnFrom:
                            description: >-
                              Learn from the flow records that end at or after this time, whenever their flow
                              started.
                            format: date-time
                            type: string
                          memory:
                            description: >-
                              Keep the buckets in the series table, and learn from there. It has an effect
                              only on a job whose owner is that schedule, in the same namespace.
                            nullable: true
                            properties:
                              id:
                                description: The schedule's uid.
                                type: string
                              name:
                                description: >-
                                  The schedule's `namespace/name`. A later schedule of that name takes over its
                                  buckets.
                                nullable: true
                                type: string
                              retention:
                                description: How long a bucket is kept. The default is `5w`.
                                nullable: true
                                type: string
                            required:
                            - id
                            type: object
                          mute:
                            description: Globs of the series that get no row and no alert.
                            items:
                              type: string
                            type: array
                          reportFrom:
                            description: >-
                              Buckets that end at or before this time are only learned from. By default it
                              follows from `since`.
                            format: date-time
                            nullable: true
                            type: string
                          since:
                            description: The records that earlier runs have seen. Without it, every point is new.
                            nullable: true
                            properties:
                              endedBefore:
                                description: Their `flowEndSeconds` is before this.
                                format: date-time
                                type: string
                              insertedBefore:
                                description: Their `timeInserted` is before this.
                                format: date-time
                                type: string
                            required:
                            - endedBefore
                            - insertedBefore
                            type: object
                          until:
                            description: The records that this run sees.
                            properties:
                              endedBefore:
                                description: Their `flowEndSeconds` is before this.
                                format: date-time
                                type: string
                              insertedBefore:
                                description: Their `timeInserted` is before this.
                                format: date-time
                                type: string
                            required:
                            - endedBefore
                            - insertedBefore
                            type: object
                        required:
                        - learnFrom
                        - until
                        type: object
                      interval:
                        description: "For sums: the width of a time bucket, from `1s` to `1d`. Each point is then the rate of both directions in one bucket. The default is `1m` for AUTO. The other detectors have no buckets by default."
                        nullable: true
                        type: string
                      jobType:
                        description: "The detector: `AUTO`, `EWMA`, `ARIMA` or `DBSCAN`."
                        type: string
                      nsIgnoreList:
                        description: Leaves out flows from or to these namespaces.
                        items:
                          type: string
                        type: array
                      parameters:
                        description: >-
                          Overrides of the detector's defaults. One that the detector does not use is an
                          error.
                        nullable: true
                        properties:
                          alpha:
                            description: "EWMA: the weight of the newest point, above 0 and at most 1. The default is 0.5."
                            format: double
                            nullable: true
                            type: number
                          eps:
                            description: "DBSCAN: the greatest distance between neighbours. The default is 250,000,000."
                            format: double
                            nullable: true
                            type: number
                          minDuration:
                            description: Reports an incident only when it has lasted this long, such as `5m`.
                            nullable: true
                            type: string
                          minSamples:
                            description: "DBSCAN: how many neighbours, itself included, make a core point. The default is 4."
                            format: int64
                            nullable: true
                            type: integer
                          minThroughput:
                            description: >-
                              Reports nothing where the seen and the expected rate are both under this, in
                              bits a second.
                            format: double
                            nullable: true
                            type: number
                          sensitivity:
                            description: "AUTO: from 0 (fewest false alarms) to 1 (fewest misses). The default is 0.5."
                            format: double
                            nullable: true
                            type: number
                          threshold:
                            description: "EWMA and ARIMA: how many standard deviations are too many. The default is 1."
                            format: double
                            nullable: true
                            type: number
                        type: object
                      podLabel:
                        description: "For `pod`, `workload` and `namespace`: text that the pod's labels contain, in any case, such as `\"app\":\"web\"`."
                        type: string
                      podName:
                        description: "For `pod`: the pod's name. Without it, pods that have the same labels make one series."
                        type: string
                      podNameSpace:
                        description: "For `pod`, `workload` and `namespace`: the pod's namespace. With `pod` it needs `podLabel` or `podName`."
                        type: string
                      servicePortName:
                        description: "For `svc`: the Service's port, such as `shop/web:http`."
                        type: string
                      startInterval:
                        description: >-
                          Where the window starts, as an RFC 3339 time. Without buckets, flows that
                          started earlier are left out.
                        format: datetime
                        nullable: true
                        type: string
                    required:
                    - jobType
                    type: object
                required:
                - spec
                type: object
              timeZone:
                description: The IANA time zone of `schedule`, such as `Europe/Paris`. The default is UTC.
                nullable: true
                type: string
            required:
            - schedule
            - template
            type: object
          status:
            description: What has run, and what has been reported.
            nullable: true
            properties:
              active:
                description: The run that has not ended yet.
                nullable: true
                type: string
              conditions:
                description: "`Ready`, and after a run `LastRunSucceeded`, `FlowsArriving` and perhaps `Warning`."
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
              deletedServices:
                description: The Services that fell silent and are known to be deleted, as `namespace/name`.
                items:
                  type: string
                type: array
              incidents:
                description: The open incidents. Each is one alert.
                items:
                  properties:
                    algoCalc:
                      description: What the detector expected. DBSCAN expects nothing, and gives 0.
                      format: double
                      type: number
                    contributors:
                      description: The peers that account for most of the change from normal, largest first.
                      items:
                        description: The other end of some of a series' traffic.
                        properties:
                          address:
                            description: The peer's address. For a workload, that of the pod that changed most.
                            type: string
                          port:
                            description: The destination port of the connections.
                            format: int64
                            type: integer
                          share:
                            description: Its part of the change, from 0 to 1.
                            format: double
                            type: number
                          throughput:
                            description: Its rate during the incident, in bits a second.
                            format: double
                            type: number
                          usual:
                            description: Its rate before the incident, in bits a second.
                            format: double
                            type: number
                          workload:
                            description: The peer's `namespace/workload`, if it is a pod.
                            type: string
                        required:
                        - port
                        - share
                        - throughput
                        - usual
                        type: object
                      type: array
                    detail:
                      description: What was seen, where the throughput does not tell.
                      nullable: true
                      type: string
                    namespace:
                      description: The namespace of the Service or of the pods.
                      type: string
                    ongoing:
                      description: >-
                        Whether it still went on in the latest run. If not, it closes five minutes
                        after `reportTime`.
                      type: boolean
                    reason:
                      description: Why it was flagged, such as `Spike`. A Spark job without buckets does not say.
                      nullable: true
                      type: string
                    reportTime:
                      description: When that run was seen to complete.
                      format: date-time
                      type: string
                    run:
                      description: The run that reported it. It is kept while the incident is open.
                      type: string
                    series:
                      description: The connection, Service port, workload, namespace, pod or address.
                      type: string
                    since:
                      description: The start of the incident's first bucket.
                      format: date-time
                      nullable: true
                      type: string
                    throughput:
                      description: >-
                        The point's throughput, in bits a second. For an incident that goes on, that of
                        the last bucket.
                      format: double
                      type: number
                    time:
                      description: The point's `flowEndSeconds`. For a bucket, that is its end.
                      format: date-time
                      type: string
                  required:
                  - algoCalc
                  - ongoing
                  - reportTime
                  - run
                  - series
                  - throughput
                  - time
                  type: object
                type: array
              judgedUntil:
                description: >-
                  The end of the last bucket that a run has judged. The next run reports only
                  later buckets.
                format: date-time
                nullable: true
                type: string
              lastAnomalyTime:
                description: When a run last completed with anomalies.
                format: date-time
                nullable: true
                type: string
              lastEndedRun:
                description: The number of the latest run whose end this status reflects.
                format: int64
                nullable: true
                type: integer
              lastRun:
                description: The number of the latest run, which is the end of its name.
                format: int64
                nullable: true
                type: integer
              lastScheduleTime:
                description: When the latest run was due.
                format: date-time
                nullable: true
                type: string
              lastSuccessfulTime:
                description: When a run last completed.
                format: date-time
                nullable: true
                type: string
              moreIncidents:
                description: How many incidents go on besides those in `incidents`. They have less at stake.
                format: int64
                nullable: true
                type: integer
              reported:
                description: >-
                  The flow records that completed runs have judged. The next run goes on from
                  here.
                nullable: true
                properties:
                  endedBefore:
                    description: Their `flowEndSeconds` is before this.
                    format: date-time
                    type: string
                  insertedBefore:
                    description: Their `timeInserted` is before this.
                    format: date-time
                    type: string
                required:
                - endedBefore
                - insertedBefore
                type: object
              scope:
                description: "Which flows the latest run saw: `OwnNamespace` (those with one end there) or `AllNamespaces`."
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: ScheduledThroughputAnomalyDetector
        type: object
    served: true
    storage: true
    subresources:
      status: {}
