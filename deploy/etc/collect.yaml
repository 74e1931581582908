# For inquest-collect.service and Slurm's hooks. Keys are spelt as flags are.
# Set kafka, then check it with: inquest-collect doctor --config /etc/inquest/collect.yaml
state: /var/lib/inquest-collect

#cluster: tahoe
#kafka: kafkas://inquest-node@kafka1:9093,kafka2:9093
#kafka-password-file: /etc/inquest/node-password
#kmsg: true
#tail: ["/var/log/slurm/slurmd*.log"]
#monitor-listen: 127.0.0.1:8744
