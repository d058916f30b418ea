# A cluster that sets every field that Apache's operator knows.
apiVersion: v1
kind: ConfigMap
metadata: { name: every-conf }
data:
  doris_cloud.conf: |
    brpc_listen_port = 5100
  fe.conf: |
    enable_fqdn_mode = true
    query_port = 9031
    arrow_flight_sql_port = 8070
    meta_dir = /data/fe_meta
    sys_log_dir = ${DORIS_HOME}/logs
    JAVA_OPTS_FOR_JDK_17 = "-Xmx8g -Djava.security.krb5.conf=/etc/kerberos/krb5.conf"
  be.conf: |
    heartbeat_service_port = 9051
    grace_shutdown_wait_seconds = 90
    file_cache_path = [{"path":"/ssd1/file_cache","total_size":1024},{"path":"/ssd2/file_cache","total_size":1024}]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: every-extra }
data: { krb5.conf: "" }
---
apiVersion: v1
kind: Secret
metadata: { name: every-login }
stringData: { username: root, password: "" }
---
apiVersion: v1
kind: Secret
metadata: { name: every-keys }
stringData: { doris.keytab: "" }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: every }
---
apiVersion: disaggregated.cluster.doris.com/v1
kind: DorisDisaggregatedCluster
metadata: { name: every }
spec:
  authSecret: every-login
  adminUser: { name: root }
  enableDecommission: true
  kerberosInfo: { krb5ConfigMap: every-extra, keytabSecretName: every-keys, keytabPath: /keys }
  metaService:
    image: apache/doris:ms-4.0.1
    replicas: 1
    fdb: { address: "doris:main@192.0.2.7:4500" }
    labels: { team: data }
    configMaps: [{ name: every-conf }]
    secrets: [{ secretName: every-keys, mountPath: /secrets }]
    systemInitialization: { command: [sh], args: [-c, "true"], limits: { cpu: 100m } }
    service: { annotations: { example.com/internal: "true" } }
    persistentVolume:
      persistentVolumeClaimSpec: &disk
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 1Gi } }
  feSpec:
    image: apache/doris:fe-4.0.1
    replicas: 3
    electionNumber: 3
    labels: { team: data }
    annotations: { example.com/owner: data }
    imagePullSecrets: [{ name: registry }]
    serviceAccount: every
    nodeSelector: { disk: ssd }
    tolerations: [{ key: dedicated, operator: Exists }]
    hostAliases: [{ ip: 192.0.2.9, hostnames: [kdc] }]
    securityContext: { fsGroup: 1000 }
    containerSecurityContext: { runAsUser: 1000 }
    requests: { cpu: "2", memory: 4Gi }
    limits: { cpu: "4", memory: 8Gi }
    startTimeout: 600
    liveTimeout: 30
    readinessProbePolicy: { timeoutSeconds: 4, failureThreshold: 6, periodSeconds: 7 }
    envVars: [{ name: TZ, value: UTC }, { name: DNS_READY_TIMEOUT, value: "5" }]
    configMaps: [{ name: every-extra, mountPath: /extra }, { name: every-conf, mountPath: /etc/doris }]
    secrets: [{ secretName: every-keys, mountPath: /secrets }]
    service: { type: LoadBalancer }
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - { weight: 1, preference: { matchExpressions: [{ key: zone, operator: Exists }] } }
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - { weight: 5, podAffinityTerm: { topologyKey: zone, labelSelector: { matchLabels: { team: data } } } }
    persistentVolumes:
      - { persistentVolumeClaimSpec: *disk, annotations: { example.com/backup: daily } }
      - { persistentVolumeClaimSpec: *disk, mountPaths: [/data/fe_meta, /data/plugins], provisioner: operator }
  computeGroups:
    - uniqueId: night_etl
      image: apache/doris:be-4.0.1
      replicas: 2
      labels: { team: etl }
      enableWorkloadGroup: true
      autoResolveLimitCPU: true
      limits: { cpu: "4" }
      configMaps: [{ name: every-conf }]
      secrets: [{ secretName: every-keys, mountPath: /secrets }]
      systemInitialization: { initImage: busybox, command: ["true"] }
      service: { type: NodePort, portMaps: [{ targetPort: 8040, nodePort: 31040 }] }
      persistentVolumes:
        - { persistentVolumeClaimSpec: *disk }
        - { persistentVolumeClaimSpec: *disk, mountPaths: [/opt/apache-doris/be/storage, /opt/apache-doris/be/log] }
    - uniqueId: ad-hoc
      image: apache/doris:be-4.0.1
      skipDefaultSystemInit: true
      configMaps: [{ name: every-conf }]
      persistentVolume:
        persistentVolumeClaimSpec: *disk
        mountPaths: [/ssd1/file_cache, /spill]
    - uniqueId: scratch
      image: apache/doris:be-4.0.1
      configMaps: [{ name: every-conf }]
      logNotStore: true
