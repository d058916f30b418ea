apiVersion: v2
name: tad-controller
description: Finds throughput anomalies in network flows stored in ClickHouse
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">= 1.29.0-0"
keywords: [anomaly-detection, antrea, theia, clickhouse]
# charts/library is a link to it, so a checkout needs no `helm dependency build`. Flux skips links,
# and follows `repository`.
dependencies:
  - name: library
    repository: file://../library
    version: 0.2.0
annotations:
  artifacthub.io/license: Apache-2.0
  controller: tad-controller
  lease: tad-controller
