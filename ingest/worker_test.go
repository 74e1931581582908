package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/inquest-hpc/inquest/internal/bus"
	"github.com/inquest-hpc/inquest/internal/site"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/wire"
	"github.com/inquest-hpc/inquest/store"
	"github.com/inquest-hpc/inquest/store/elastic"
	"github.com/inquest-hpc/inquest/test/servers"
	"github.com/inquest-hpc/inquest/test/testenv"
)

func TestMain(m *testing.M) { servers.Main(m) }

type pipeline struct {
	t   *testing.T
	bus *bus.Bus
	db  *store.DB
}

func newPipeline(t *testing.T) pipeline {
	kafka, err := bus.New(servers.Kafka(t))
	db, dbErr := store.Open(t.Context(), servers.ClickHouse(t))
	if err := errors.Join(err, dbErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { kafka.Close(); _ = db.Close() })
	return pipeline{t, kafka, db}
}

func (p pipeline) startWorker(sink Sink) (stop func()) {
	ctx, cancel := context.WithCancel(p.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		_ = Run(ctx, Config{Bus: p.bus, Sink: sink, Site: &site.Site{}, Log: slog.New(slog.DiscardHandler)})
	})
	stop = func() { cancel(); running.Wait() }
	p.t.Cleanup(stop)
	return stop
}

func (p pipeline) send(key uint64, messages ...[]byte) {
	producer := p.bus.NewProducer()
	defer producer.Close()
	if err := producer.Send(p.t.Context(), schemas.KindLogs, key, messages...); err != nil {
		p.t.Fatal(err)
	}
}

func chunkOf(format string, line uint64) []byte {
	header := wire.Header{Cluster: "c", Format: format, Stream: 1, Offset: line, ReadAt: logReadAt}
	message, _ := wire.Append(nil, &wire.Chunk{Header: header, Payload: []byte("Mar  1 10:00:00 cn1 a: same\n")})
	return message
}

func (p pipeline) lag() int64 {
	lag, err := p.bus.Lag(p.t.Context(), bus.ClickHouseGroup, bus.AllKinds)
	if err != nil {
		p.t.Fatal(err)
	}
	return lag
}

func (p pipeline) await(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatal("still waiting for " + what)
		}
	}
}

func (p pipeline) wantStored(query, want string) {
	p.t.Helper()
	p.await("the group to catch up", func() bool { return p.lag() == 0 })
	if got, err := store.One[string](p.t.Context(), p.db, query, nil); err != nil || !strings.Contains(got, want) {
		p.t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

const countLines = "SELECT count() || ' lines' FROM logs"

func TestPoisonChunksAreRejectedAndBlockNothing(t *testing.T) {
	p := newPipeline(t)
	p.startWorker(ClickHouse(p.db)) // Before its topics exist.
	p.send(1, []byte("junk"), nil, chunkOf("from-the-future", 0), chunkOf("syslog", 1))
	p.wantStored(countLines, "1 lines")
	p.wantStored("SELECT toString(arraySort(groupArray(raw))) FROM rejects", `['','Mar  1 10:00:00 cn1 a: same\n','junk']`)
}

func TestJobRecordsAreNotTakenFromTheLogsTopic(t *testing.T) {
	p := newPipeline(t)
	p.startWorker(ClickHouse(p.db))
	header := wire.Header{Cluster: "c", Format: "sacct", Stream: 1, ReadAt: logReadAt, Preamble: "JobID|User|State\n"}
	forged, _ := wire.Append(nil, &wire.Chunk{Header: header, Payload: []byte("7|eve|FAILED\n")})
	p.send(1, forged)
	p.wantStored("SELECT reason FROM rejects", "only from the topic inquest.jobs")
}

type refusingBatch struct {
	Batch
	refuse   *atomic.Bool
	refusals *atomic.Int32
}

func (b refusingBatch) Flush(ctx context.Context) error {
	if b.refuse.Load() {
		b.refusals.Add(1)
		return errors.New("too many parts")
	}
	return b.Batch.Flush(ctx)
}

func TestNothingIsCommittedUntilStored(t *testing.T) {
	p := newPipeline(t)
	var refuse atomic.Bool
	var refusals atomic.Int32
	refuse.Store(true)
	sink := ClickHouse(p.db)
	sink.NewBatch = func() Batch { return refusingBatch{p.db.NewBatch(), &refuse, &refusals} }
	p.send(1, chunkOf("syslog", 0), chunkOf("syslog", 1))
	p.startWorker(sink)
	p.await("retries", func() bool { return refusals.Load() >= 2 })
	if lag := p.lag(); lag != 2 {
		t.Errorf("lag is %d while the store refuses both chunks", lag)
	}
	refuse.Store(false)
	p.wantStored(countLines, "2 lines")
}

// stuckOnLines never stores a batch that has a line.
type stuckOnLines struct {
	Batch
	lines int
	stuck *atomic.Bool
}

func (b *stuckOnLines) Add(rows *schemas.Rows) {
	b.lines += len(rows.Logs)
	b.Batch.Add(rows)
}

func (b *stuckOnLines) Flush(ctx context.Context) error {
	if b.lines == 0 {
		return b.Batch.Flush(ctx)
	}
	b.stuck.Store(true)
	<-ctx.Done()
	return ctx.Err()
}

func TestJobRecordsWaitForNoLines(t *testing.T) {
	p := newPipeline(t)
	var stuck atomic.Bool
	sink := ClickHouse(p.db)
	sink.Writers, sink.NewBatch = 1, func() Batch { return &stuckOnLines{Batch: p.db.NewBatch(), stuck: &stuck} }
	p.startWorker(sink)
	p.send(1, chunkOf("syslog", 0))
	p.await("the line to reach the store", stuck.Load)

	header := wire.Header{Cluster: "c", Format: "sacct", Stream: 2, ReadAt: logReadAt, Preamble: "JobID|User|State\n"}
	record, _ := wire.Append(nil, &wire.Chunk{Header: header, Payload: []byte("7|ada|FAILED\n")})
	producer := p.bus.NewProducer()
	defer producer.Close()
	if err := producer.Send(t.Context(), schemas.KindJobs, 2, record); err != nil {
		t.Fatal(err)
	}
	p.await("the record alone to be stored and committed", func() bool {
		user, _ := store.One[string](t.Context(), p.db, "SELECT user FROM stored_job_records", nil)
		return user == "ada" && p.lag() == 1
	})
}

func TestASlowStoreGetsFewerBatches(t *testing.T) {
	for flush, want := range map[time.Duration]time.Duration{
		0: time.Second, 100 * time.Millisecond: time.Second, 350 * time.Millisecond: 2100 * time.Millisecond, time.Minute: 4 * time.Second,
	} {
		w := Worker{Interval: time.Second, LongestInterval: 4 * time.Second}
		w.lastFlush.Store(int64(flush))
		if got := w.interval(); got != want {
			t.Errorf("after a flush of %v the interval is %v, want %v", flush, got, want)
		}
	}
}

// refusingFirstChunk goes by what it holds, since the workers of jobs and of lines make their batches at the same time.
type refusingFirstChunk struct {
	refusingBatch
	holdsFirst bool
}

func (b *refusingFirstChunk) Add(rows *schemas.Rows) {
	b.holdsFirst = rows.Header.Offset == 0
	b.Batch.Add(rows)
}

func (b *refusingFirstChunk) Flush(ctx context.Context) error {
	if b.holdsFirst {
		return b.refusingBatch.Flush(ctx)
	}
	return b.Batch.Flush(ctx)
}

func TestLaterBatchIsNotCommittedOverAnEarlierOne(t *testing.T) {
	p := newPipeline(t)
	var refuse atomic.Bool
	var refusals atomic.Int32
	refuse.Store(true)
	sink := ClickHouse(p.db)
	sink.BatchBytes, sink.Writers = 1, 2
	sink.NewBatch = func() Batch {
		return &refusingFirstChunk{refusingBatch: refusingBatch{p.db.NewBatch(), &refuse, &refusals}}
	}
	p.send(1, chunkOf("syslog", 0), chunkOf("syslog", 1))
	p.startWorker(sink)
	p.await("the second batch", func() bool {
		got, _ := store.One[string](t.Context(), p.db, countLines, nil)
		return got == "1 lines" && refusals.Load() >= 3
	})
	if lag := p.lag(); lag != 2 {
		t.Errorf("lag is %d while the first of two chunks is not stored", lag)
	}
	refuse.Store(false)
	p.wantStored(countLines, "2 lines")
}

func TestWorkersComeAndGo(t *testing.T) {
	p := newPipeline(t)
	sent := uint64(0)
	sendMore := func() {
		for range 10 {
			p.send(sent, chunkOf("syslog", sent), chunkOf("syslog", sent/2))
			sent++
		}
	}
	stopFirst := p.startWorker(ClickHouse(p.db))
	sendMore()
	p.startWorker(ClickHouse(p.db))
	p.await("two members", func() bool {
		sendMore()
		members, _ := p.bus.Members(t.Context(), bus.ClickHouseGroup)
		return len(members) == 2
	})
	sendMore()
	stopFirst()
	sendMore()
	p.wantStored(countLines, fmt.Sprint(sent, " lines"))
}

func TestWhatTheSecondStoreMissedIsRecordedWithItsRemedy(t *testing.T) {
	p := newPipeline(t)
	search, err := elastic.NewSearch(p.db, elastic.Config{URL: fmt.Sprint("http://127.0.0.1:", testenv.Port(t))})
	if err != nil {
		t.Fatal(err)
	}
	sink := Elasticsearch(search, p.bus)
	w := Worker{Store: sink.Name, Refill: sink.Refill, Log: slog.New(slog.DiscardHandler)}
	batch := sink.NewBatch()
	batch.Add(w.rowsOf(bus.Record{Partition: bus.Partition{Topic: "inquest.logs"}, Offset: 6, Lost: 7, Time: time.Now()}, nil))
	if err := batch.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	p.wantStored("SELECT reason FROM rejects", "7 chunks were deleted by Kafka's retention before they were stored in Elasticsearch: run 'inquest reindex'")
}
