package bench

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/inquest-hpc/inquest/internal/bus"
	"github.com/inquest-hpc/inquest/internal/sim"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/wire"
	"github.com/inquest-hpc/inquest/test/bench/peer"
	"github.com/inquest-hpc/inquest/test/testenv"
)

// shipment is a file to ship, and what happens to it once the shipper has started.
type shipment struct {
	file  string
	lines int64
	write func()
}

// shipWithInquest runs inquest-collect, with its sensors on, until Kafka holds every line.
// Of its CPU, helpers is what the programs that it ran took, such as ipmitool.
func shipWithInquest(b *testing.B, collect string, load shipment) (cpu, helpers time.Duration, peak float64) {
	kafka := startPlainKafka(b)
	defer kafka.Close()
	c := start(b, exec.CommandContext(b.Context(), collect, "--kafka", kafka.Address(), "--state", b.TempDir(), "--tail", load.file))
	load.write()
	var before, still int64
	await(b, "the topic to be at rest for longer than a poll", func() bool {
		messages := kafka.Messages(bus.Topic(schemas.KindLogs))
		if still++; messages != before || messages == 0 {
			before, still = messages, 0
		}
		return still >= 15
	})
	const tick = 10 * time.Millisecond
	stat := processStat(b, c.Process.Pid)
	helpers = time.Duration(stat.CUTime+stat.CSTime) * tick
	cpu, peak = c.stop(b)
	if shipped := countLines(b, kafka.Address(), before); shipped != load.lines {
		b.Fatalf("%d of %d lines were shipped: %s", shipped, load.lines, &c.output)
	}
	return cpu, helpers, peak
}

func countLines(b *testing.B, address string, messages int64) (lines int64) {
	kafka, err := bus.New(address)
	must(b, err)
	defer kafka.Close()
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	group := bus.Group{Name: "count", Kinds: []schemas.Kind{schemas.KindLogs}, Log: slog.Default()}
	must(b, kafka.Consume(ctx, group, func(ctx context.Context, session *bus.Session) error {
		defer cancel()
		var chunk wire.Chunk
		for ; messages > 0; messages-- {
			select {
			case record := <-session.Records:
				if wire.Decode(&chunk, record.Value) == nil {
					lines += int64(bytes.Count(chunk.Payload, []byte("\n")))
				}
			case <-ctx.Done():
			}
		}
		return nil
	}))
	return lines
}

func shipWithRsyslog(b *testing.B, load shipment) (cpu time.Duration, peak float64) {
	testenv.Program(b, "rsyslogd")
	kafka := startPlainKafka(b)
	defer kafka.Close()
	rsyslog, err := peer.Rsyslog(b.Context(), kafka.Address(), b.TempDir(), load.file)
	must(b, err)
	c := start(b, rsyslog)
	load.write()
	await(b, "rsyslog's lines", func() bool { return kafka.Messages(peer.Topic) >= load.lines })
	return c.stop(b)
}

// nodeExporterPeak is node_exporter's peak memory after some scrapes, with its default collectors.
func nodeExporterPeak(b *testing.B) float64 {
	address := freeAddress(b)
	c := start(b, exec.CommandContext(b.Context(), testenv.Program(b, "prometheus-node-exporter"), "--web.listen-address", address))
	scrapes := 0
	await(b, "node_exporter", func() bool {
		if response, err := http.Get("http://" + address + "/metrics"); err == nil {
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
	collect, f := program(b, "inquest-collect"), newFigures(b)
	for range *rounds {
		ourLoad := load()
		ours, helpers, ourPeak := shipWithInquest(b, collect, ourLoad)
		theirs, theirPeak := shipWithRsyslog(b, load())
		f.add("inquest-collect, CPU ns a line", float64(ours)/float64(ourLoad.lines))
		f.add("rsyslog, CPU ns a line", float64(theirs)/float64(ourLoad.lines))
		f.add("times cheaper than rsyslog", float64(theirs)/float64(ours))
		f.add("times cheaper, without the programs that it runs", float64(theirs)/float64(ours-helpers))
		f.add("inquest-collect, peak MB", ourPeak)
		f.add("rsyslog, peak MB", theirPeak)
		f.add("node_exporter, peak MB", nodeExporterPeak(b))
	}
}

// BenchmarkShipBacklog compares whole processes' CPU for a file that is already written.
func BenchmarkShipBacklog(b *testing.B) {
	file := writeFlood(b, flood(*floodLines))
	compareShippers(b, func() shipment { return shipment{file, int64(*floodLines), func() {}} })
}

// BenchmarkShipLive does so for a file that grows by 20,000 lines a second, a line to a write.
func BenchmarkShipLive(b *testing.B) {
	const lines, perTick, tick = 200_000, 200, 10 * time.Millisecond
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
