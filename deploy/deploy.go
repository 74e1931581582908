// Package deploy runs Inquest's embedded services: a Kafka-protocol broker and ClickHouse.
package deploy

import (
	"github.com/inquest-hpc/inquest/deploy/internal/broker"
	"github.com/inquest-hpc/inquest/deploy/internal/clickhouse"
)

// RunChild must be the first call in main or TestMain. The services are this same binary, run
// again: in such a process RunChild serves and exits, and in any other it returns at once.
func RunChild() {
	clickhouse.RunChild()
	broker.RunChild()
}
