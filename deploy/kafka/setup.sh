#!/bin/sh
# Creates Inquest's topics, and gives each of its four users the least that it needs.
# Usage: [PARTITIONS=12] [REPLICAS=3] setup.sh --bootstrap-server HOST:PORT [--command-config FILE]
# It needs Apache Kafka's bin folder on the PATH, and can be run again.
set -eu

for topic in logs metrics jobs; do
  kafka-topics.sh "$@" --create --if-not-exists --topic "inquest.$topic" --partitions "${PARTITIONS:-12}" --replication-factor "${REPLICAS:-3}"
done
kafka-topics.sh "$@" --create --if-not-exists --topic inquest.requests --partitions 1 --replication-factor "${REPLICAS:-3}" --config retention.ms=3600000

# Read and Write each imply Describe.
while read -r user operation kind names; do
  for name in $names; do
    kafka-acls.sh "$@" --add --allow-principal "User:$user" --operation "$operation" "--$kind" "inquest.$name" </dev/null
  done
done <<ACLS
inquest-node    Write    topic logs metrics
inquest-node    Describe topic jobs
inquest-node    Read     topic requests
inquest-head    Write    topic logs metrics jobs
inquest-head    Read     topic requests
inquest-ingest  Read     topic logs metrics jobs
inquest-ingest  Read     group clickhouse elasticsearch
inquest-serve   Describe topic logs metrics jobs
inquest-serve   Write    topic requests
inquest-serve   Describe group clickhouse elasticsearch
inquest-serve   Read     group derive
ACLS
