apiVersion: v2
name: tad-controller
description: Finds throughput anomalies in network flows stored in ClickHouse
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">= 1.29.0-0"
keywords: [anomaly-detection, antrea, theia, clickhouse]
# charts/library is a link to it, so a checkout needs no `helm dependency build`.
dependencies:
  - name: library
    version: 0.1.0
annotations:
  artifacthub.io/license: Apache-2.0
  controller: tad-controller
  lease: tad-controller
