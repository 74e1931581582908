# Alert rules for Inquest. They expect its scrape jobs' names to start with "inquest".
groups:
  - name: inquest
    rules:
      - alert: InquestDown
        expr: up{job=~"inquest.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes. See its unit's log."
      - alert: InquestNotReady
        expr: inquest_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready: {{ $labels.service }}. Run inquest doctor there."
      - alert: InquestReloadFailed
        expr: inquest_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} kept its old settings. Run inquest config check there before it restarts."
      - alert: InquestNoWorkers
        expr: max by (store) (inquest_workers) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No worker feeds {{ $labels.store }}. Start inquest ingest before Kafka's retention runs out."
      - alert: InquestFallingBehind
        expr: max by (store) (inquest_lag_chunks) > 1000 and max by (store) (deriv(inquest_lag_chunks[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.store }} is falling behind Kafka. Add workers, or see whether the store is slow."
      - alert: InquestStoreRefuses
        expr: increase(inquest_ingest_failures_total[5m]) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.store }} keeps refusing batches. The log of {{ $labels.instance }} says why."
      - alert: InquestRejects
        expr: sum(increase(inquest_ingest_rows_total{kind="rejects",store="ClickHouse"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Records were unreadable, or lost to Kafka's retention. See inquest status."
      - alert: InquestVerdictsLate
        expr: max(inquest_derive_lag_seconds) > 900
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Verdicts are more than 15 minutes behind the data. See the log of inquest serve."
      - alert: InquestClickHouseHostDown
        expr: max by (host) (inquest_clickhouse_host_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "ClickHouse at {{ $labels.host }} does not answer."
      - alert: InquestDiskFilling
        expr: inquest_clickhouse_free_bytes < 10 * 2^30 or predict_linear(inquest_clickhouse_free_bytes[12h], 3 * 86400) < 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "ClickHouse has under 10 GiB free, or will have none in three days. Add disk, or see inquest retention."
      - alert: InquestCollectorsSilent
        expr: max by (cluster) (inquest_collectors{state="silent"}) > 0.05 * sum by (cluster) (max by (cluster, state) (inquest_collectors))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the collectors of {{ $labels.cluster }} are silent. inquest status names them."
      - alert: InquestCollectorsLosing
        expr: max by (cluster, reason) (delta(inquest_collectors_dropped[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Collectors of {{ $labels.cluster }} lost data: {{ $labels.reason }}. inquest status names them."
      - alert: InquestSpoolFilling
        expr: inquest_collect_spool_bytes > 0.4 * inquest_collect_spool_limit_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The spool of {{ $labels.instance }} will soon refuse samples. Bring Kafka back, or raise --spool-limit."
      - alert: InquestServerErrors
        expr: sum(rate(inquest_http_requests_total{code="500"}[10m])) > 0.05 * sum(rate(inquest_http_requests_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of requests fail. See the log of inquest serve."
