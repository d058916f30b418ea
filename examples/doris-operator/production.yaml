# A cluster that survives the loss of one zone. Change the zones' names to yours.
#
# Each zone has a pool of backends with its own location. Give a table one replica in each:
#   PROPERTIES ("replication_allocation" = "tag.location.a: 1, tag.location.b: 1, tag.location.c: 1")
apiVersion: doris.selectdb.com/v1
kind: DorisCluster
metadata:
  name: production
spec:
  feSpec:
    replicas: 3
    image: apache/doris:fe-2.1.8
    requests: {cpu: 8, memory: 16Gi}
    limits: {memory: 16Gi}
    persistentVolumes:
      - name: meta
        persistentVolumeClaimSpec:
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 100Gi}}
    service:
      spec:
        trafficDistribution: PreferClose
    podTemplate:
      spec:
        topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: topology.kubernetes.io/zone
            whenUnsatisfiable: DoNotSchedule
            labelSelector:
              matchLabels:
                app.doris.ownerreference/name: production-fe
  bePools:
    - &pool
      name: a
      location: a
      nodeSelector: {topology.kubernetes.io/zone: eu-west-1a}
      replicas: 1
      image: apache/doris:be-2.1.8
      requests: {cpu: 16, memory: 64Gi}
      limits: {memory: 64Gi}
      persistentVolumes:
        - name: data
          persistentVolumeClaimSpec:
            accessModes: [ReadWriteOnce]
            resources: {requests: {storage: 1Ti}}
    - <<: *pool
      name: b
      location: b
      nodeSelector: {topology.kubernetes.io/zone: eu-west-1b}
    - <<: *pool
      name: c
      location: c
      nodeSelector: {topology.kubernetes.io/zone: eu-west-1c}
