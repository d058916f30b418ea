# Doris with storage and compute separated. FoundationDB and a bucket must exist first.
# Once it is ready, create a storage vault: see docs/doris-operator/disaggregated.md.
apiVersion: disaggregated.cluster.doris.com/v1
kind: DorisDisaggregatedCluster
metadata:
  name: lake
spec:
  metaService:
    image: apache/doris:ms-3.0.8
    fdb:
      # The line in FoundationDB's file fdb.cluster.
      address: doris:main@fdb.example.com:4500
  feSpec:
    image: apache/doris:fe-3.0.8
    replicas: 3
    electionNumber: 3
    # Schemas and users live here, and not in the bucket.
    persistentVolumes:
      - persistentVolumeClaimSpec:
          accessModes: [ReadWriteOnce]
          resources: { requests: { storage: 50Gi } }
  computeGroups:
    # Grows and shrinks with its load.
    - uniqueId: dashboards
      image: apache/doris:be-3.0.8
      requests: { cpu: "8", memory: 32Gi }
      autoScalingPolicy: { minReplicas: 2, maxReplicas: 6 }
      persistentVolumes:
        - persistentVolumeClaimSpec:
            accessModes: [ReadWriteOnce]
            resources: { requests: { storage: 200Gi } }
    # Set `suspend: true` by day. Its cache is still there at night.
    - uniqueId: night_etl
      image: apache/doris:be-3.0.8
      replicas: 3
      suspend: false
      requests: { cpu: "16", memory: 64Gi }
      persistentVolumes:
        - persistentVolumeClaimSpec:
            accessModes: [ReadWriteOnce]
            resources: { requests: { storage: 200Gi } }
