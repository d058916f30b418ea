# One CA bundle from two namespaces, with the consent of both sides.
# The certificates are examples, whose keys were thrown away.
apiVersion: v1
kind: Namespace
metadata:
  name: example-pki
---
apiVersion: v1
kind: Namespace
metadata:
  name: example-shop
---
apiVersion: v1
kind: Secret
metadata:
  name: company-ca
  namespace: example-pki
  annotations:
    kmerge.io/name: trusted-cas
    namespace.kmerge.io/to: example-*
stringData:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBUTCCAQOgAwIBAgIUEDwXLA97ecsgI4LZA1RmmaVZ8EEwBQYDK2VwMB0xGzAZ
    BgNVBAMMEkV4YW1wbGUgQ29tcGFueSBDQTAgFw0yNjEyMjUxNjQzMTVaGA8yMTI2
    MTIwMTE2NDMxNVowHTEbMBkGA1UEAwwSRXhhbXBsZSBDb21wYW55IENBMCowBQYD
    K2VwAyEAvsNo2Mt200LvX7AgVTeB2/NbpTGSmI6TuaZyBheo+7+jUzBRMB0GA1Ud
    DgQWBBSKoRXE+fnZ7VRUIgFdAiQwT/nuWTAfBgNVHSMEGDAWgBSKoRXE+fnZ7VRU
    IgFdAiQwT/nuWTAPBgNVHRMBAf8EBTADAQH/MAUGAytlcANBAEBPlSyT7FGEqIeE
    5qobkF8AmmAb0nVmK0eY7qTkGptovvxHdDc5cq1buAU3eKaDTitC1l8Yyw8hURWT
    bgIcYAk=
    -----END CERTIFICATE-----
---
apiVersion: v1
kind: Secret
metadata:
  name: partner-cas
  namespace: example-shop
  annotations:
    kmerge.io/name: trusted-cas
stringData:
  # The second block is the company's again, and appears once in the bundle.
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBUTCCAQOgAwIBAgIUdElgYhUmmSeaT6DbjuIz8HbSd7MwBQYDK2VwMB0xGzAZ
    BgNVBAMMEkV4YW1wbGUgUGFydG5lciBDQTAgFw0yNjEyMjUxNjQzMTVaGA8yMTI2
    MTIwMTE2NDMxNVowHTEbMBkGA1UEAwwSRXhhbXBsZSBQYXJ0bmVyIENBMCowBQYD
    K2VwAyEAJeQyMAFqzSZ3dBwjrjWSOqFWvoyg1PVpLxjJs6uuxVOjUzBRMB0GA1Ud
    DgQWBBSL4BAJ3iwlbYvrX8tWv4cxsCWFMDAfBgNVHSMEGDAWgBSL4BAJ3iwlbYvr
    X8tWv4cxsCWFMDAPBgNVHRMBAf8EBTADAQH/MAUGAytlcANBADoNfdzTgvQI+Kc/
    euTcYDUuAwU4ilLpayfDEs1m+NFUcvOR3txbszkg7Be9UyCNnNCIy/icNnFqnYcr
    ib+RIQg=
    -----END CERTIFICATE-----
    -----BEGIN CERTIFICATE-----
    MIIBUTCCAQOgAwIBAgIUEDwXLA97ecsgI4LZA1RmmaVZ8EEwBQYDK2VwMB0xGzAZ
    BgNVBAMMEkV4YW1wbGUgQ29tcGFueSBDQTAgFw0yNjEyMjUxNjQzMTVaGA8yMTI2
    MTIwMTE2NDMxNVowHTEbMBkGA1UEAwwSRXhhbXBsZSBDb21wYW55IENBMCowBQYD
    K2VwAyEAvsNo2Mt200LvX7AgVTeB2/NbpTGSmI6TuaZyBheo+7+jUzBRMB0GA1Ud
    DgQWBBSKoRXE+fnZ7VRUIgFdAiQwT/nuWTAfBgNVHSMEGDAWgBSKoRXE+fnZ7VRU
    IgFdAiQwT/nuWTAPBgNVHRMBAf8EBTADAQH/MAUGAytlcANBAEBPlSyT7FGEqIeE
    5qobkF8AmmAb0nVmK0eY7qTkGptovvxHdDc5cq1buAU3eKaDTitC1l8Yyw8hURWT
    bgIcYAk=
    -----END CERTIFICATE-----
---
apiVersion: v1
kind: Secret
metadata:
  name: ca-bundle
  namespace: example-shop
  annotations:
    kmerge.io/name: trusted-cas
    kmerge.io/primary: ""
    kmerge.io/types: "*.crt=certificates"
    namespace.kmerge.io/from: example-pki
stringData:
  ca.crt: ""
