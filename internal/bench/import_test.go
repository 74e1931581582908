package bench

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/inquest-hpc/inquest/internal/bench/peer"
	"github.com/inquest-hpc/inquest/internal/testenv"
)

// importRun is what one `inquest import` took. Memory is each process's peak, in megabytes.
type importRun struct {
	elapsed                     time.Duration
	importer, kafka, clickHouse float64
	bytesOnDisk                 uint64
}

const bytesOnDisk = `SELECT sum(bytes_on_disk) AS n FROM system.parts WHERE active AND table = '%s'`

func runImport(b *testing.B, inquest, file string, lines int) (run importRun) {
	withServices(b, func(s services) {
		began := time.Now()
		c := start(b, exec.CommandContext(b.Context(), inquest, "import", "--data", s.dir, file))
		ended := make(chan error, 1)
		go func() { ended <- c.Wait() }()
		for run.elapsed == 0 {
			select {
			case err := <-ended:
				if run.elapsed = time.Since(began); err != nil {
					b.Fatalf("%v: %s", err, &c.output)
				}
			case <-time.After(50 * time.Millisecond):
				run.importer = max(run.importer, peakMegabytes(c.Process.Pid))
			}
		}
		run.kafka, run.clickHouse = s.peak(b, "kafka"), s.peak(b, "clickhouse")
		run.bytesOnDisk = s.number(b, fmt.Sprintf(bytesOnDisk, "stored_logs"))
		rows, events := s.number(b, "SELECT count() AS n FROM logs"), s.number(b, "SELECT count() AS n FROM ras_events")
		if rows != uint64(lines) || events == 0 {
			b.Fatalf("%d lines gave %d rows and %d events", lines, rows, events)
		}
	})
	return run
}

func runPeerStack(b *testing.B, file string, lines int) (elapsed time.Duration, bytes uint64) {
	kafka := startPlainKafka(b)
	defer kafka.Close()
	withServices(b, func(s services) {
		for _, statement := range kafka.Statements() {
			must(b, s.db.Exec(b.Context(), statement, nil))
		}
		await(b, "ClickHouse to join its group", func() bool {
			return s.number(b, "SELECT count() AS n FROM system.kafka_consumers WHERE notEmpty(assignments.topic)") > 0
		})
		rsyslog, err := kafka.Rsyslog(b.Context(), b.TempDir(), file)
		must(b, err)
		began := time.Now()
		defer start(b, rsyslog).stop(b)
		await(b, "the peer's rows", func() bool { return s.number(b, "SELECT count() AS n FROM "+peer.Table) >= uint64(lines) })
		elapsed, bytes = time.Since(began), s.number(b, fmt.Sprintf(bytesOnDisk, "logs"))
		must(b, s.db.Exec(b.Context(), "DROP TABLE peer.queue SYNC", nil))
	})
	return elapsed, bytes
}

// BenchmarkFileToRows times a file's way to queryable rows, on services that are already running.
// Inquest's time includes classifying and deriving.
func BenchmarkFileToRows(b *testing.B) {
	testenv.Program(b, "rsyslogd")
	lines := *floodLines
	inquest, file := program(b, "inquest"), writeFlood(b, lines)
	for b.Loop() {
		ours := runImport(b, inquest, file, lines)
		theirs, theirBytes := runPeerStack(b, file, lines)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(lines)/ours.elapsed.Seconds(), "lines/s")
		b.ReportMetric(float64(lines)/theirs.Seconds(), "peer-lines/s")
		b.ReportMetric(theirs.Seconds()/ours.elapsed.Seconds(), "times-peer")
		b.ReportMetric(float64(ours.bytesOnDisk)/float64(lines), "disk-B/line")
		b.ReportMetric(float64(theirBytes)/float64(lines), "peer-disk-B/line")
	}
}

// BenchmarkImportMemory shows whether memory stays flat at ten times the input.
func BenchmarkImportMemory(b *testing.B) {
	inquest := program(b, "inquest")
	for _, lines := range []int{*floodLines, 10 * *floodLines} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			file := writeFlood(b, lines)
			for b.Loop() {
				run := runImport(b, inquest, file, lines)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(lines)/run.elapsed.Seconds(), "lines/s")
				b.ReportMetric(run.importer, "import-MB")
				b.ReportMetric(run.kafka, "kafka-MB")
				b.ReportMetric(run.clickHouse, "clickhouse-MB")
			}
		})
	}
}
