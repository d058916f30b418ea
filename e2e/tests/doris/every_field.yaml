# Two clusters that between them set every field but `claims`, which no pod could satisfy: a
# container's claims must be among its pod's, and the spec has no field for those.
apiVersion: v1
kind: ConfigMap
metadata: {name: every-fe}
data:
  fe.conf: |
    JAVA_OPTS="-Xmx1g -Djava.security.krb5.conf=/etc/fe-krb5.conf"
    enable_fqdn_mode = true
    http_port = 8031
    rpc_port = 9021
    query_port = 9031
    edit_log_port = 9011
    arrow_flight_sql_port = 8070
    meta_dir = ${DORIS_HOME}/meta
    enable_tls = true
    tls_ca_certificate_path = /etc/tls/ca.crt
    tls_certificate_path = /etc/tls/tls.crt
    tls_private_key_path = /etc/tls/tls.key
---
apiVersion: v1
kind: ConfigMap
metadata: {name: every-be}
data:
  be.conf: |
    be_port = 9061
    webserver_port = 8041
    heartbeat_service_port = 9051
    brpc_port = 8061
    arrow_flight_sql_port = 8050
    grace_shutdown_wait_seconds = 60
    kerberos_krb5_conf_path = /etc/be-krb5.conf
    storage_root_path = /home/disk_1/doris,medium:ssd;/home/disk_2/doris/
---
apiVersion: v1
kind: ConfigMap
metadata: {name: every-cn}
data:
  be.conf: |
    arrow_flight_sql_port = -1
    enable_tls = true
    tls_ca_certificate_path = /etc/tls/ca.crt
    tls_certificate_path = /etc/tls/tls.crt
    tls_private_key_path = /etc/tls/tls.key
---
apiVersion: v1
kind: ConfigMap
metadata: {name: every-broker}
data: {apache_hdfs_broker.conf: "broker_ipc_port = 8001"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: every-files}
data: {krb5.conf: "[libdefaults]"}
---
apiVersion: v1
kind: Secret
metadata: {name: every-login}
stringData: {username: operator, password: made-up}
---
apiVersion: v1
kind: Secret
metadata: {name: every-tls}
stringData: {ca.crt: none, tls.crt: none, tls.key: none}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: every-shared}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: every}
---
apiVersion: doris.selectdb.com/v1
kind: DorisCluster
metadata: {name: every}
spec:
  adminUser: {name: operator, password: made-up}
  authSecret: every-login
  enableRestartWhenConfigChange: true
  kerberosInfo: {krb5ConfigMap: every-files, keytabSecretName: every-login, keytabPath: /keytabs}
  sharedPersistentVolumeClaims:
    - {persistentVolumeClaimName: every-shared, mountPath: $DORIS_HOME/jdbc/, supportComponents: [fe, be, broker]}
  feSpec:
    <<: &pods
      replicas: 1
      imagePullSecrets: [{name: pull}]
      requests: {cpu: "0.5", memory: 1024Mi}
      limits: {cpu: 2, memory: 1.5Gi}
      annotations: {note: kept, empty: ""}
      podLabels: {team: data}
      serviceAccount: every
      nodeSelector: {disk: fast}
      tolerations: [{key: dedicated, operator: Exists, effect: NoSchedule}]
      hostAliases: [{ip: 192.0.2.7, hostnames: [kdc]}]
      securityContext: {fsGroup: 1000}
      containerSecurityContext: {runAsUser: 1000}
      startTimeout: 600
      liveTimeout: 30
      readinessProbePolicy: {timeoutSeconds: 4, failureThreshold: 5, periodSeconds: 6}
      envVars:
        - {name: DNS_READY_TIMEOUT, value: "5"}
        - {name: FE_QUERY_PORT, value: overruled}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: every-login, key: password}}}
        - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {}}}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {noisy: "yes"}}}
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 2, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {a: b}}}}
    image: apache/doris:fe-2.1.8
    electionNumber: 1
    configMapInfo:
      configMapName: every-fe
      resolveKey: fe.conf
      configMaps: [{configMapName: every-files, mountPath: /etc/files}]
    secrets: [{secretName: every-tls, mountPath: /etc/tls}]
    systemInitialization: {command: [/bin/true]}
    service:
      type: NodePort
      annotations: {note: kept}
      servicePorts: [{targetPort: 9031, nodePort: 30031}]
    persistentVolumes:
      - name: meta
        provisioner: Operator
        annotations: {backup: daily}
        persistentVolumeClaimSpec: &claim
          accessModes: [ReadWriteOnce]
          storageClassName: fast
          resources: {requests: {storage: 1024Mi}}
      - {name: log, mountPath: /opt/apache-doris/fe/log, persistentVolumeClaimSpec: *claim}
  beSpec:
    <<: *pods
    image: apache/doris:be-2.1.8
    enableWorkloadGroup: true
    enableFeAffinity: true
    autoResolveLimitCPU: true
    configMapInfo: {configMaps: [{configMapName: every-be}]}
    systemInitialization: {command: [/bin/sh], args: [-c, "true"], requests: {cpu: 100m}, limits: {cpu: 1}}
    service: {type: LoadBalancer, loadBalancerIP: 192.0.2.9}
    persistentVolumes: [{name: data, provisioner: StatefulSet, persistentVolumeClaimSpec: *claim}]
  cnSpec:
    <<: *pods
    image: apache/doris:be-2.1.8
    skipDefaultSystemInit: true
    autoResolveLimitCPU: true
    configMapInfo: {configMapName: every-cn}
    systemInitialization: {initImage: busybox, command: [/bin/true]}
    persistentVolumes: [{name: cache, provisioner: Operator, persistentVolumeClaimSpec: *claim}]
    autoScalingPolicy:
      minReplicas: 1
      maxReplicas: 4
      hpaPolicy:
        metrics:
          - type: Pods
            pods: {metric: {name: queries}, target: {type: AverageValue, averageValue: "1000"}}
          - type: External
            external: {metric: {name: queue}, target: {type: Value, value: "0.5"}}
        behavior:
          scaleDown: {stabilizationWindowSeconds: 60, policies: [{type: Pods, value: 1, periodSeconds: 30}]}
  brokerSpec:
    <<: *pods
    image: apache/doris:broker-2.1.8
    kickOffAffinityBe: true
    configMapInfo: {configMapName: every-broker}
    service: {type: NodePort}
    persistentVolumes: [{name: log, mountPath: /log, persistentVolumeClaimSpec: *claim}]
---
apiVersion: v1
kind: Secret
metadata: {name: joins-login}
stringData: {username: guest, password: made-up}
---
apiVersion: doris.selectdb.com/v1
kind: DorisCluster
metadata: {name: joins}
spec:
  authSecret: joins-login
  feSpec:
    replicas: 1
    image: apache/doris:fe-2.1.8
    feAddress: {ServiceName: unused, endpoints: {address: [a.invalid, b.invalid], port: 9032}}
  beSpec:
    replicas: 1
    image: apache/doris:be-2.1.8
    skipDefaultSystemInit: true
    feAddress: {endpoints: {address: [c.invalid], port: 9033}}
  cnSpec:
    replicas: 1
    image: apache/doris:be-2.1.8
    autoScalingPolicy: {version: v1, maxReplicas: 3}
