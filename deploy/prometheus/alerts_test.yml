# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy site, which is catching up, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="inquest-serve"}', values: 1x300}
      - {series: 'inquest_ready{service="kafka"}', values: 1x300}
      - {series: 'inquest_config_last_reload_successful', values: 1x300}
      - {series: 'inquest_workers{store="ClickHouse"}', values: 2x300}
      - {series: 'inquest_lag_chunks{store="ClickHouse"}', values: 90000-100x300}
      - {series: 'inquest_ingest_failures_total{store="ClickHouse"}', values: 3x300}
      - {series: 'inquest_ingest_rows_total{kind="rejects",store="ClickHouse"}', values: 7x300}
      - {series: 'inquest_derive_lag_seconds', values: 2x300}
      - {series: 'inquest_clickhouse_host_up{host="ch1"}', values: 1x300}
      - {series: 'inquest_clickhouse_free_bytes', values: 1e12-1e6x300}
      - {series: 'inquest_collectors{cluster="a",state="reporting"}', values: 99x300}
      - {series: 'inquest_collectors{cluster="a",state="silent"}', values: 1x300}
      - {series: 'inquest_collectors_dropped{cluster="a",reason="spool_full"}', values: 5x300}
      - {series: 'inquest_collect_spool_bytes', values: 0x300}
      - {series: 'inquest_collect_spool_limit_bytes', values: 100x300}
      - {series: 'inquest_http_requests_total{code="200"}', values: 0+100x300}
      - {series: 'inquest_http_requests_total{code="500"}', values: 0+1x300}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 4h
        exp_samples: []
  - name: every alert can fire
    interval: 1m
    input_series:
      - {series: 'up{job="inquest-serve"}', values: 0x300}
      - {series: 'inquest_ready{service="kafka"}', values: 0x300}
      - {series: 'inquest_config_last_reload_successful', values: 0x300}
      - {series: 'inquest_workers{store="ClickHouse"}', values: 0x300}
      - {series: 'inquest_lag_chunks{store="ClickHouse"}', values: 0+100x300}
      - {series: 'inquest_ingest_failures_total{store="ClickHouse"}', values: 0+5x300}
      - {series: 'inquest_ingest_rows_total{kind="rejects",store="ClickHouse"}', values: 0+1x300}
      - {series: 'inquest_derive_lag_seconds', values: 0+60x300}
      - {series: 'inquest_clickhouse_host_up{host="ch1"}', values: 0x300}
      - {series: 'inquest_clickhouse_free_bytes', values: 1e12-1e9x300}
      - {series: 'inquest_collectors{cluster="a",state="reporting"}', values: 90x300}
      - {series: 'inquest_collectors{cluster="a",state="silent"}', values: 10x300}
      - {series: 'inquest_collectors_dropped{cluster="a",reason="spool_full"}', values: 0+5x300}
      - {series: 'inquest_collect_spool_bytes', values: 45x300}
      - {series: 'inquest_collect_spool_limit_bytes', values: 100x300}
      - {series: 'inquest_http_requests_total{code="200"}', values: 0+100x300}
      - {series: 'inquest_http_requests_total{code="500"}', values: 0+50x300}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 4h
        exp_samples: [{labels: '{}', value: 14}]
