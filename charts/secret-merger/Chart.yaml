apiVersion: v2
name: secret-merger
description: Merges Kubernetes Secrets into one, key by key
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">= 1.29.0-0"
keywords: [secrets, kmerge]
# charts/library is a link to it, so a checkout needs no `helm dependency build`.
dependencies:
  - name: library
    version: 0.1.0
annotations:
  artifacthub.io/license: Apache-2.0
  controller: secret-merger
  lease: secret-merger
