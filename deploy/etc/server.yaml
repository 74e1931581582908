# For inquest.service, inquest-serve.service and inquest-ingest.service. Keys are spelt as flags are.
# Check it with: inquest config check --config /etc/inquest/server.yaml
# Every line is optional: with none, Inquest runs its embedded services and answers only its own user.

#cluster: tahoe
#kafka: kafkas://inquest@kafka1:9093,kafka2:9093
#kafka-password-file: /etc/inquest/kafka-password
#clickhouse: https://inquest@ch1:8443/inquest
#clickhouse-password-file: /etc/inquest/clickhouse-password

#listen: 0.0.0.0:8742
#tls-cert-file: /etc/inquest/server.pem
#tls-key-file: /etc/inquest/server.key
#munge: true
#staff: ["@hpc-support"]
#admins: ["@hpc-admins"]

# Two roles on one machine need a port each: set INQUEST_MONITOR_LISTEN in their units instead.
#monitor-listen: 127.0.0.1:8743
