apiVersion: v2
name: doris-operator
description: Runs Apache Doris clusters, and scales and upgrades them safely
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">= 1.29.0-0"
keywords: [doris, database, operator]
# charts/library is a link to it, so a checkout needs no `helm dependency build`. Flux skips links,
# and follows `repository`.
dependencies:
  - name: library
    repository: file://../library
    version: 0.2.0
annotations:
  artifacthub.io/license: Apache-2.0
  controller: doris-operator
  lease: e1370669.selectdb.com
