# cert-manager writes the Secret `root-ca`. Its certificate goes into a bundle, and its key does not.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: root-ca
spec:
  isCA: true
  commonName: Example Root CA
  secretName: root-ca
  issuerRef:
    name: self-signed
  secretTemplate:
    annotations:
      kmerge.io/name: trust
      kmerge.io/share-keys: tls.crt
      kmerge.io/rename: tls.crt=bundle.crt
---
apiVersion: v1
kind: Secret
metadata:
  name: trust
  annotations:
    kmerge.io/name: trust
    kmerge.io/primary: ""
    kmerge.io/keys: all
    kmerge.io/type: certificates
    kmerge.io/expired: drop
    kmerge.io/require: root-ca
    namespace.kmerge.io/from: ""
