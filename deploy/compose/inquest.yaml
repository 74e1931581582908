# The services of compose.yaml. Run Inquest in this folder, or make the last path absolute.
kafka: localhost:9092
elasticsearch: http://localhost:9200
clickhouse: http://inquest@localhost:8123/inquest
clickhouse-password-file: clickhouse-password
