package sim_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/inquest-hpc/inquest/internal/sim"
)

func simulate(t testing.TB, config sim.Config) (truth *sim.Truth, syslog, sacct string) {
	t.Helper()
	var logs, jobs bytes.Buffer
	truth, err := sim.Simulate(t.Context(), config, sim.Output{Syslog: &logs, Sacct: &jobs, Topology: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	return truth, logs.String(), jobs.String()
}

func TestASeedFixesEveryByte(t *testing.T) {
	config := sim.Month(1)
	config.Duration = 48 * time.Hour
	_, syslog, sacct := simulate(t, config)
	if _, syslogAgain, sacctAgain := simulate(t, config); syslog != syslogAgain || sacct != sacctAgain {
		t.Error("one seed gave two outputs")
	}
	config.Seed++
	if _, _, other := simulate(t, config); other == sacct {
		t.Error("two seeds gave one output")
	}
}

func TestAMonthIsPlausible(t *testing.T) {
	config := sim.Month(1)
	truth, syslog, sacct := simulate(t, config)
	causes, decoys, nodeHours := map[sim.Cause]int{}, map[string]int{}, 0.0
	busyUntil := map[string]time.Time{}
	for _, r := range truth.Runs {
		causes[r.Cause]++
		decoys[r.Decoy]++
		if (r.Cause == sim.CauseNodeFault || r.Cause == sim.CauseSharedFault) && (r.Fault == nil || r.End.Before(r.Fault.Time.Add(-time.Second))) {
			t.Fatalf("job %s died before its fault: %+v", r.JobID, r)
		}
		if r.Shared {
			continue
		}
		nodeHours += r.End.Sub(r.Start).Hours() * float64(len(r.Nodes))
		for _, node := range r.Nodes {
			if r.Start.Before(busyUntil[node]) {
				t.Fatalf("job %s started on %s while another had it", r.JobID, node)
			}
			busyUntil[node] = r.End
		}
	}
	used := nodeHours / config.Duration.Hours() / float64(len(busyUntil))
	t.Logf("%d lines, %d runs, %d faults, %.0f%% used, %v, %v", truth.Lines, len(truth.Runs), len(truth.Faults), 100*used, causes, decoys)
	if len(causes) != 9 || len(decoys) != 6 || used < 0.6 || causes[sim.CauseApplication] < 10*causes[sim.CauseNodeFault] {
		t.Error("want every cause and decoy, a busy machine, and far more bugs than faults")
	}
	if strings.Count(syslog, "\n") != truth.Lines || strings.Contains(syslog+sacct, "%!") {
		t.Error("the text is miscounted or misformatted")
	}
	lines := slices.Collect(strings.Lines(sacct))
	for _, line := range lines {
		if strings.Count(line, "|") != strings.Count(lines[0], "|") {
			t.Fatalf("this line does not fit the header: %s", line)
		}
	}
}

func TestSmallestClusterRuns(t *testing.T) {
	config := sim.Month(2)
	config.Nodes = sim.MinNodes
	if truth, _, _ := simulate(t, config); len(truth.Nodes) != sim.MinNodes || len(truth.Runs) < 100 {
		t.Errorf("%d nodes ran %d runs", len(truth.Nodes), len(truth.Runs))
	}
	config.Nodes--
	if config.Validate() == nil {
		t.Error("a smaller cluster was accepted")
	}
}

func TestCancellingStopsIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sim.WriteFiles(ctx, sim.Month(1), t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func BenchmarkDayOfLargestCluster(b *testing.B) {
	config := sim.Month(1)
	config.Nodes, config.Duration = sim.MaxNodes, 24*time.Hour
	for b.Loop() {
		truth, err := sim.Simulate(b.Context(), config, sim.Output{Syslog: io.Discard, Sacct: io.Discard, Topology: io.Discard})
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(truth.Lines), "lines")
		b.ReportMetric(float64(len(truth.Runs)), "runs")
	}
}
