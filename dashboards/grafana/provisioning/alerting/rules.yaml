# Written by `fortnight grafana build`.
apiVersion: 1
groups:
- name: Cases
  folder: Fortnight
  interval: 10s
  rules:
  - uid: fortnight-crisis
    title: Crisis
    condition: B
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT member, alert, 1 AS waiting FROM grafana_waiting WHERE kind = 'crisis' UNION ALL
          SELECT 'none', 'idle', 0
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 24h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: critical
    annotations:
      summary: 'Crisis: member {{ .Labels.member }}'
      description: Someone may be in danger now. Take the case.
      runbook_url: http://127.0.0.1:8014/cases/{{ .Labels.member }}
  - uid: fortnight-escalation
    title: Crisis unacknowledged
    condition: B
    for: 900s
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT member, alert, 1 AS waiting FROM grafana_waiting WHERE kind = 'crisis' UNION ALL
          SELECT 'none', 'idle', 0
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 900s
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: critical
    annotations:
      summary: 'Crisis unacknowledged: member {{ .Labels.member }}'
      description: Nobody took this crisis within 15 minutes of its page. Take the case.
      runbook_url: http://127.0.0.1:8014/cases/{{ .Labels.member }}
  - uid: fortnight-storm
    title: Storm of crises
    condition: B
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT member, alert, 1 AS waiting FROM grafana_waiting WHERE kind = 'storm' UNION ALL
          SELECT 'none', 'idle', 0
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 900s
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: critical
    annotations:
      summary: 'Storm of crises: many accounts are posting much the same words'
      description: Work the queue. A crisis in other words still pages.
      runbook_url: http://127.0.0.1:8014/
  - uid: fortnight-high-risk
    title: High risk
    condition: B
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT member, alert, 1 AS waiting FROM grafana_waiting WHERE kind = 'high_risk' AND arrayExists((start,
          stop) -> toDayOfWeek(toTimeZone(now(), 'UTC'), 1) * 1440 + toHour(toTimeZone(now(), 'UTC'))
          * 60 + toMinute(toTimeZone(now(), 'UTC')) BETWEEN start AND stop - 1, [540, 1980, 3420, 4860,
          6300], [1020, 2460, 3900, 5340, 6780]) UNION ALL SELECT 'none', 'idle', 0
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 24h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: warning
    annotations:
      summary: 'High risk: member {{ .Labels.member }}'
      description: Several symptoms of depression have lasted. Take the case today.
      runbook_url: http://127.0.0.1:8014/cases/{{ .Labels.member }}
  - uid: fortnight-review
    title: Review
    condition: B
    for: 0s
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT member, alert, 1 AS waiting FROM (SELECT *, kind AS alert FROM grafana_cases) WHERE
          kind = 'review' AND state = 'new' UNION ALL SELECT 'none', 'idle', 0
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 24h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: warning
    annotations:
      summary: 'Review: member {{ .Labels.member }}'
      description: A post, a check-in or a report needs a look today.
      runbook_url: http://127.0.0.1:8014/cases/{{ .Labels.member }}
- name: Outages
  folder: Fortnight
  interval: 30s
  rules:
  - uid: fortnight-server-down
    title: Server down
    condition: B
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT toUInt8(has(outages, 'server_down')) AS present FROM grafana_health
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: server down'
      description: The server is not running, so nobody can take a case. A crisis could be missed. Run
        `fortnight doctor`.
      runbook_url: http://127.0.0.1:8014
  - uid: fortnight-worker-down
    title: Worker down
    condition: B
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT toUInt8(has(outages, 'worker_down')) AS present FROM grafana_health
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: worker down'
      description: No worker is running, so new posts are not being read. A crisis could be missed. Run
        `fortnight doctor`.
      runbook_url: http://127.0.0.1:8014
  - uid: fortnight-feed-silent
    title: Feed silent
    condition: B
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT toUInt8(has(outages, 'feed_silent') AND arrayExists((start, stop) -> toDayOfWeek(toTimeZone(now(),
          'UTC'), 1) * 1440 + toHour(toTimeZone(now(), 'UTC')) * 60 + toMinute(toTimeZone(now(), 'UTC'))
          BETWEEN start AND stop - 1, [540, 1980, 3420, 4860, 6300], [1020, 2460, 3900, 5340, 6780]))
          AS present FROM grafana_health
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: feed silent'
      description: No post has arrived for many minutes. A crisis could be missed. Run `fortnight doctor`.
      runbook_url: http://127.0.0.1:8014
  - uid: fortnight-source-failing
    title: Source failing
    condition: B
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT toUInt8(has(outages, 'source_failing')) AS present FROM grafana_health
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: source failing'
      description: A live source cannot be read; `fortnight doctor` says why. A crisis could be missed.
      runbook_url: http://127.0.0.1:8014
  - uid: fortnight-lag
    title: Lag rising
    condition: B
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT toUInt8(has(outages, 'lag')) AS present FROM grafana_health
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: lag rising'
      description: The workers are many posts behind, so alerts are late. A crisis could be missed. Run
        `fortnight doctor`.
      runbook_url: http://127.0.0.1:8014
  - uid: fortnight-dead-letters
    title: Dead letters rising
    condition: B
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT toUInt8(has(outages, 'dead_letters')) AS present FROM grafana_health
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: dead letters rising'
      description: Many records were rejected in 15 minutes. A crisis could be missed. Run `fortnight
        doctor`.
      runbook_url: http://127.0.0.1:8014
  - uid: fortnight-pages-failing
    title: Pages failing
    condition: B
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT toUInt8(has(outages, 'pages_failing')) AS present FROM grafana_health
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: pages failing'
      description: A page cannot be delivered; `fortnight doctor` says to where. A crisis could be missed.
      runbook_url: http://127.0.0.1:8014
  - uid: fortnight-storage-damaged
    title: Storage damaged
    condition: B
    for: 1m
    noDataState: OK
    execErrState: KeepLast
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: SELECT toUInt8(has(outages, 'storage_damaged')) AS present FROM grafana_health
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: storage damaged'
      description: Stored data is damaged, so cases may be missing. Run `fortnight repair`, or restore
        a backup. A crisis could be missed.
      runbook_url: http://127.0.0.1:8014
  - uid: fortnight-blind
    title: Grafana cannot read the cases
    condition: B
    for: 1m
    noDataState: Alerting
    execErrState: Alerting
    data:
    - refId: A
      datasourceUid: fortnight
      relativeTimeRange:
        from: 600
        to: 0
      model:
        refId: A
        datasource:
          type: grafana-clickhouse-datasource
          uid: fortnight
        editorType: sql
        pluginVersion: 4.20.0
        queryType: table
        format: 1
        rawSql: 'SELECT toUInt8(count() + (SELECT length(outages) FROM grafana_health) < 0) AS failed

          FROM grafana_waiting WHERE alert != '''''
    - refId: B
      datasourceUid: __expr__
      relativeTimeRange:
        from: 0
        to: 0
      model:
        refId: B
        type: math
        expression: $A > 0
    notification_settings:
      receiver: 'Fortnight: nobody'
      group_by:
      - grafana_folder
      - alertname
      - member
      - alert
      group_wait: 0s
      group_interval: 10s
      repeat_interval: 12h
      mute_time_intervals:
      - 'Fortnight: always'
    labels:
      severity: error
    annotations:
      summary: 'Fortnight outage: grafana cannot read the cases'
      description: ClickHouse is down, or refuses Grafana's queries. A crisis could be missed. Run `fortnight
        doctor`.
      runbook_url: http://127.0.0.1:8014
