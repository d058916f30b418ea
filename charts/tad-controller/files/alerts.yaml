groups:
  - name: tad-controller
    rules:
      - alert: ThroughputAnomaliesFound
        # One alert for each open incident. The part after `or` keeps a firing alert alive while the
        # controller restarts and serves no metrics of the schedule.
        expr: |-
          max by (schedule_namespace, schedule, series, reason, series_namespace, contributor) (tad_controller_schedule_incident_bits_per_second)
          or (
            max by (schedule_namespace, schedule, series, reason, series_namespace, contributor) (last_over_time(tad_controller_schedule_incident_bits_per_second[5m]))
            and on (schedule_namespace, schedule, series, reason) ALERTS{alertname="ThroughputAnomaliesFound"}
            unless on (schedule_namespace, schedule) tad_controller_schedule_anomalies_total
          )
        labels:
          severity: warning
          # Alertmanager routes by this label. A series of no namespace goes to its schedule's.
          namespace: "{{ or $labels.series_namespace $labels.schedule_namespace }}"
        annotations:
          summary: >-
            {{ $labels.reason }} on {{ $labels.series }}: {{ $value | humanize }}bit/s
            {{- with printf "last_over_time(tad_controller_schedule_incident_expected_bits_per_second{schedule_namespace=%q,schedule=%q,series=%q}[5m]) > 0" $labels.schedule_namespace $labels.schedule $labels.series | query }},
            expected {{ . | first | value | humanize }}bit/s{{ end }}.
            {{- with $labels.contributor }} Most of the change is from {{ . }}.{{ end }}
          description: >-
            `kubectl describe stad -n {{ $labels.schedule_namespace }} {{ $labels.schedule }}`
            shows the incident, who sent the traffic, and the run that holds the evidence.
      - alert: ThroughputIncidentsOverLimit
        expr: max by (schedule_namespace, schedule) (tad_controller_schedule_more_incidents) > 0
        labels:
          severity: warning
          namespace: "{{ $labels.schedule_namespace }}"
        annotations:
          summary: >-
            {{ $value }} more incidents of schedule {{ $labels.schedule_namespace }}/{{ $labels.schedule }}
            go on, and have no alert of their own.
          description: >-
            The 20 incidents with the most traffic at stake have alerts. Each of the others is a row
            in ClickHouse. Mute the series that you know about.
      - alert: ThroughputFlowsNotArriving
        expr: max by (cluster_uuid) (tad_controller_flows_arriving) == 0
        labels:
          severity: warning
        annotations:
          summary: No flows reach ClickHouse{{ with $labels.cluster_uuid }} from cluster {{ . }}{{ end }}.
          description: >-
            No anomaly can be found until they do. Check Antrea's flow exporter and flow aggregator.
            The condition FlowsArriving of each schedule gives the time of the last flow.
      - alert: ThroughputScheduleNotSucceeding
        expr: >-
          time() > max by (schedule_namespace, schedule)
          (tad_controller_schedule_success_deadline_timestamp_seconds)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Schedule {{ $labels.schedule_namespace }}/{{ $labels.schedule }} has stopped succeeding.
          description: >-
            Three runs have come due since one last completed, or the schedule is not valid. Its
            conditions give the cause.
      - alert: ThroughputControllerAbsent
        # Without a leader no schedule runs, and the alerts above have no data.
        expr: absent(tad_controller_leader == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No replica of tad-controller is leading, or Prometheus cannot scrape it.
