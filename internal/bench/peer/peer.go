// Package peer sets up the stack that a site would build instead of Inquest, for benchmarks:
// rsyslog ships a file to Kafka, and ClickHouse's Kafka engine splits the lines into a table.
// It classifies nothing and removes no duplicates.
package peer

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/scram"
)

// Topic carries the peer's lines, one to a message.
const Topic = "peer"

// Table is where the lines end up.
const Table = "peer.logs"

// Kafka is a broker that takes SCRAM-SHA-256 logins, as the embedded one does.
type Kafka struct {
	host, user, password string
	client               *kafka.Client
}

// NewKafka creates Topic on the broker at kafka://user:password@host:port.
func NewKafka(ctx context.Context, rawURL string) (*Kafka, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, err
	}
	k := &Kafka{host: u.Host, user: u.User.Username()}
	k.password, _ = u.User.Password()
	login, err := scram.Mechanism(scram.SHA256, k.user, k.password)
	if err != nil {
		return nil, err
	}
	k.client = &kafka.Client{Addr: kafka.TCP(k.host), Transport: &kafka.Transport{SASL: login}}
	topics := []kafka.TopicConfig{{Topic: Topic, NumPartitions: partitions, ReplicationFactor: 1}}
	created, err := k.client.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: topics})
	if err != nil {
		return nil, err
	}
	return k, created.Errors[Topic]
}

// partitions is what Inquest's own topics have on the embedded broker.
const partitions = 2

// Lines counts the lines that have been written to Topic.
func (k *Kafka) Lines(ctx context.Context) (n int64, err error) {
	var ends []kafka.OffsetRequest
	for partition := range partitions {
		ends = append(ends, kafka.LastOffsetOf(partition))
	}
	offsets, err := k.client.ListOffsets(ctx, &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{Topic: ends}})
	if err != nil {
		return 0, err
	}
	for _, partition := range offsets.Topics[Topic] {
		n += max(0, partition.LastOffset)
	}
	return n, nil
}

// Rsyslog returns the command that ships the files of glob to Topic until it is signalled. It keeps
// its config and state in dir.
func (k *Kafka) Rsyslog(ctx context.Context, dir, glob string) (*exec.Cmd, error) {
	config := fmt.Sprintf(`global(workDirectory=%q)
module(load="imfile")
module(load="omkafka")
template(name="line" type="string" string="%%rawmsg%%")
input(type="imfile" file=%q tag="file:" ruleset="ship")
ruleset(name="ship") {
  action(type="omkafka" broker=[%q] topic=%q template="line" partitions.auto="on" resubmitOnFailure="on"
    confParam=["compression.codec=lz4", "linger.ms=20", "queue.buffering.max.messages=10000000",
      "security.protocol=sasl_plaintext", "sasl.mechanism=SCRAM-SHA-256", %q, %q]
    topicConfParam=["acks=all"])
}
`, dir, glob, k.host, Topic, "sasl.username="+k.user, "sasl.password="+k.password)
	path := filepath.Join(dir, "rsyslog.conf")
	return exec.CommandContext(ctx, "rsyslogd", "-n", "-f", path, "-i", "NONE"), os.WriteFile(path, []byte(config), 0o600)
}

// Statements make ClickHouse consume Topic into Table. The lines must have rsyslog's ISO stamps.
func (k *Kafka) Statements() []string {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	return []string{
		`CREATE DATABASE peer`,
		`CREATE TABLE ` + Table + ` (ts DateTime64(6, 'UTC'), node LowCardinality(String), program LowCardinality(String), message String)
		ENGINE = MergeTree ORDER BY (toStartOfHour(ts), node, ts)`,
		fmt.Sprintf(`CREATE TABLE peer.queue (line String) ENGINE = Kafka SETTINGS kafka_broker_list = '%s', kafka_topic_list = '%s',
		kafka_group_name = 'peer', kafka_format = 'LineAsString', kafka_flush_interval_ms = 1000, kafka_security_protocol = 'sasl_plaintext',
		kafka_sasl_mechanism = 'SCRAM-SHA-256', kafka_sasl_username = '%s', kafka_sasl_password = '%s'`,
			quote(k.host), Topic, quote(k.user), quote(k.password)),
		`CREATE MATERIALIZED VIEW peer.split TO ` + Table + ` AS WITH splitByChar(' ', line, 3) AS words
		SELECT parseDateTime64BestEffort(words[1], 6, 'UTC') AS ts, words[2] AS node,
			splitByChar('[', trim(TRAILING ':' FROM words[3]), 1)[1] AS program,
			substring(line, length(words[1]) + length(words[2]) + length(words[3]) + 4) AS message
		FROM peer.queue`,
	}
}
