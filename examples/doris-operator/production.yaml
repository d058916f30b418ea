# A cluster that survives the loss of one zone. Change the zones' names to yours.
#
# Each zone has one backend, so a table's three replicas are in three zones. Before you add more,
# read about locations in docs/doris-operator/pools.md.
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
      nodeSelector: {topology.kubernetes.io/zone: eu-west-1b}
    - <<: *pool
      name: c
      nodeSelector: {topology.kubernetes.io/zone: eu-west-1c}
