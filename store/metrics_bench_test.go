package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/inquest-hpc/inquest/deploy/deploytest"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/wire"
	"github.com/inquest-hpc/inquest/store"
)

// BenchmarkMetricsRound parses and stores one round of 106,496 simulated nodes, each with 100
// series and a heartbeat, in one goroutine.
func BenchmarkMetricsRound(b *testing.B) {
	const nodes, series, batchBytes = 106_496, 100, 64 << 20
	db, err := store.Open(b.Context(), deploytest.ClickHouse(b))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	var body, out schemas.MetricsWriter
	for i := range series {
		body.Value(fmt.Sprintf("metric_%d_bytes_total", i/2), fmt.Sprint("device", i%2), float64(i)*123456789.5)
	}
	at, batch, rows := time.Now(), db.NewBatch(), &schemas.Rows{}
	for b.Loop() {
		at = at.Add(30 * time.Second)
		for n := range nodes {
			boot := schemas.BootID{byte(n), byte(n >> 8), byte(n >> 16), 1}
			out.Payload = out.Payload[:0]
			out.Round(at, "", boot)
			out.Payload = append(out.Payload, body.Payload...)
			out.Heartbeat(&schemas.Heartbeat{Time: at, Boot: boot, Interval: 30 * time.Second})
			chunk := wire.Chunk{Header: wire.Header{Cluster: "c", Node: fmt.Sprintf("cn%06d", n*7919%nodes), Stream: uint64(n)}, Payload: out.Payload}
			rows.Reset(&chunk.Header)
			if err := schemas.ParseMetrics(&chunk, rows); err != nil {
				b.Fatal(err)
			}
			if batch.Add(rows); batch.Size() >= batchBytes || n == nodes-1 {
				if err := batch.Flush(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	b.ReportMetric(float64(b.N)*nodes*series/b.Elapsed().Seconds(), "samples/s")
}
