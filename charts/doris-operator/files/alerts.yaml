groups:
  # These need `spec.monitoring` on the cluster.
  - name: doris
    rules:
      - alert: DorisNoMaster
        expr: >-
          count by (namespace, cluster) (up{job="doris", component="fe"})
          unless count by (namespace, cluster) (node_info{job="doris", type="is_master"})
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Doris cluster {{ $labels.namespace }}/{{ $labels.cluster }} has no master.
          description: Nothing can be written until a majority of the FE followers is up.
      - alert: DorisBackendDead
        expr: >-
          max by (namespace, cluster) (
          (node_info{job="doris", type="be_node_num", state="total"}
          - ignoring (state) node_info{job="doris", type="be_node_num", state="alive"})
          and on (instance) node_info{job="doris", type="is_master"}) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Doris cluster {{ $labels.namespace }}/{{ $labels.cluster }} has {{ $value }} dead backend(s).
          description: "`SHOW BACKENDS` names them and gives the cause."
      - alert: DorisDiskNearlyFull
        expr: >-
          1 - doris_be_disks_avail_capacity{job="doris"}
          / (doris_be_disks_total_capacity{job="doris"} > 0) > 0.85
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.path }} of {{ $labels.namespace }}/{{ $labels.pod }} is {{ $value | humanizePercentage }} full."
          description: Doris refuses writes to a full disk. Grow the volumes or add backends.
      - alert: DorisJournalLag
        expr: >-
          max by (namespace, cluster) (doris_fe_max_journal_id{job="doris"})
          - on (namespace, cluster) group_right () doris_fe_max_journal_id{job="doris"} > 1000
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} is {{ $value }} journal entries behind the master."
          description: An FE that falls too far behind stops serving. Its fe.log gives the cause.
  # These need `serviceMonitor.enabled` in the chart.
  - name: doris-operator
    rules:
      - alert: DorisOperationBlocked
        expr: max by (namespace, cluster, reason) (doris_operator_cluster_operation_blocked) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A scale-in or rollout of {{ $labels.namespace }}/{{ $labels.cluster }} is blocked by {{ $labels.reason }}.
          description: The cluster's `status.operation.message` gives the cause and the cure.
      - alert: DorisBackupTooOld
        expr: time() > max by (namespace, schedule) (doris_operator_backup_deadline_timestamp_seconds)
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The last good backup of schedule {{ $labels.namespace }}/{{ $labels.schedule }} is too old.
          description: "`kubectl get dorisbackups -n {{ $labels.namespace }} -o wide` shows what went wrong."
      - alert: DorisBackupNotVerified
        expr: max by (namespace, schedule) (doris_operator_backup_verified) == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: A backup of schedule {{ $labels.namespace }}/{{ $labels.schedule }} did not restore as it was.
          description: "`kubectl get dorisrestores -n {{ $labels.namespace }} -o wide` shows what differs."
      - alert: DorisOperatorAbsent
        # Without a leader no backup starts, and the alerts above have no data.
        expr: absent(doris_operator_leader == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No replica of doris-operator is leading, or Prometheus cannot scrape it.
