package sim_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/inquest-hpc/inquest/internal/sim"
)

func TestFloodHasTheAskedShape(t *testing.T) {
	var out bytes.Buffer
	if err := sim.WriteLines(&out, sim.LinesConfig{Seed: 1, Lines: 20000, Nodes: 50}); err != nil {
		t.Fatal(err)
	}
	hosts, lines := map[string]bool{}, 0
	for line := range strings.Lines(out.String()) {
		fields := strings.Fields(line)
		at, err := time.Parse(time.RFC3339Nano, fields[0])
		if want := sim.DefaultStart.Add(time.Duration(lines) * time.Millisecond); err != nil || !at.Equal(want) {
			t.Fatalf("line %d is %q, want the time %v", lines, line, want)
		}
		hosts[fields[1]] = true
		lines++
	}
	if mean := out.Len() / lines; lines != 20000 || len(hosts) != 50 || mean < 133 || mean > 139 {
		t.Errorf("%d lines of %d bytes from %d hosts", lines, mean, len(hosts))
	}
}

func BenchmarkWriteLines(b *testing.B) {
	if err := sim.WriteLines(io.Discard, sim.LinesConfig{Lines: b.N}); err != nil {
		b.Fatal(err)
	}
}
