package bench

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/inquest-hpc/inquest/internal/bench/peer"
	"github.com/inquest-hpc/inquest/internal/bus"
	"github.com/inquest-hpc/inquest/internal/sim"
	"github.com/inquest-hpc/inquest/internal/testenv"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/wire"
)

// shipment is a file to ship, and what happens to it once the shipper has started.
type shipment struct {
	file  string
	lines int64
	write func()
}

// shipWithInquest runs inquest-collect, with its sensors on, until Kafka holds every line.
func shipWithInquest(b *testing.B, collect string, load shipment) (cpu time.Duration, peak float64) {
	withServices(b, false, func(s services) {
		kafka, err := bus.New(s.KafkaURL)
		must(b, err)
		defer kafka.Close()
		c := start(b, exec.CommandContext(b.Context(), collect, "--kafka", s.KafkaURL, "--state", b.TempDir(), "--tail", load.file))
		load.write()
		// Counting lines means decoding, which waits until the topic is at rest so as not to compete.
		logs := []schemas.Kind{schemas.KindLogs}
		var before, still int64
		await(b, "the topic to come to rest", func() bool {
			messages, _ := kafka.Lag(b.Context(), "count", logs) // The topic may not exist yet.
			if still++; messages != before || messages == 0 {
				before, still = messages, 0
			}
			return still >= 3
		})
		ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
		defer cancel()
		var shipped int64
		must(b, kafka.Consume(ctx, bus.Group{Name: "count", Kinds: logs, Log: slog.Default()}, func(ctx context.Context, session *bus.Session) error {
			defer cancel()
			var chunk wire.Chunk
			for shipped < load.lines && ctx.Err() == nil {
				select {
				case record := <-session.Records:
					if wire.Decode(&chunk, record.Value) == nil {
						shipped += int64(bytes.Count(chunk.Payload, []byte("\n")))
					}
				case <-ctx.Done():
				}
			}
			return nil
		}))
		if cpu, peak = c.stop(b); shipped != load.lines {
			b.Fatalf("%d of %d lines were shipped: %s", shipped, load.lines, &c.output)
		}
	})
	return cpu, peak
}

func shipWithRsyslog(b *testing.B, load shipment) (cpu time.Duration, peak float64) {
	testenv.Program(b, "rsyslogd")
	withServices(b, false, func(s services) {
		kafka, err := peer.NewKafka(b.Context(), s.KafkaURL)
		must(b, err)
		rsyslog, err := kafka.Rsyslog(b.Context(), b.TempDir(), load.file)
		must(b, err)
		c := start(b, rsyslog)
		load.write()
		await(b, "rsyslog's lines", func() bool {
			shipped, _ := kafka.Lines(b.Context()) // The client may not know the topic yet.
			return shipped >= load.lines
		})
		cpu, peak = c.stop(b)
	})
	return cpu, peak
}

// nodeExporterPeak is node_exporter's peak memory after some scrapes, with its default collectors.
func nodeExporterPeak(b *testing.B) float64 {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	must(b, free.Close())
	c := start(b, exec.CommandContext(b.Context(), testenv.Program(b, "prometheus-node-exporter"), "--web.listen-address", free.Addr().String()))
	scrapes := 0
	await(b, "node_exporter", func() bool {
		if response, err := http.Get("http://" + free.Addr().String() + "/metrics"); err == nil {
			_, err = io.Copy(io.Discard, response.Body)
			must(b, err)
			must(b, response.Body.Close())
			scrapes++
		}
		return scrapes == 20
	})
	_, peak := c.stop(b)
	return peak
}

func compareShippers(b *testing.B, load func() shipment) {
	collect := program(b, "inquest-collect")
	for b.Loop() {
		ourLoad := load()
		ours, ourPeak := shipWithInquest(b, collect, ourLoad)
		theirs, theirPeak := shipWithRsyslog(b, load())
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(ours)/float64(ourLoad.lines), "cpu-ns/line")
		b.ReportMetric(float64(theirs)/float64(ourLoad.lines), "rsyslog-cpu-ns/line")
		b.ReportMetric(float64(theirs)/float64(ours), "times-cheaper")
		b.ReportMetric(ourPeak, "MB")
		b.ReportMetric(theirPeak, "rsyslog-MB")
		b.ReportMetric(nodeExporterPeak(b), "node_exporter-MB")
	}
}

// BenchmarkShipBacklog compares whole processes' CPU for a file that is already written.
func BenchmarkShipBacklog(b *testing.B) {
	file := writeFlood(b, floodLines)
	compareShippers(b, func() shipment { return shipment{file, floodLines, func() {}} })
}

// BenchmarkShipLive does so for a file that grows by 20,000 lines a second, a line to a write.
func BenchmarkShipLive(b *testing.B) {
	const lines, perTick, tick = 100_000, 200, 10 * time.Millisecond
	var text bytes.Buffer
	must(b, sim.WriteLines(&text, flood(lines)))
	compareShippers(b, func() shipment {
		file, err := os.Create(b.TempDir() + "/messages")
		must(b, err)
		return shipment{file.Name(), lines, func() {
			defer file.Close()
			ticks, written := time.Tick(tick), 0
			for line := range bytes.Lines(text.Bytes()) {
				_, err := file.Write(line)
				must(b, err)
				if written++; written%perTick == 0 {
					<-ticks
				}
			}
		}}
	})
}
