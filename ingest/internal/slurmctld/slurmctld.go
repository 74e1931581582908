// Package slurmctld reads the logs of Slurm's daemons. Every line is a log line, and some of the
// controller's also tell of jobs and nodes.
package slurmctld

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/ingest/internal/slurm"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/wire"
)

// Parse reads a chunk of slurmctld.log. Its lines belong to the node "slurmctld" unless the chunk names one.
func Parse(chunk *wire.Chunk, rows *schemas.Rows) error {
	p, err := slurm.NewParser(chunk, rows)
	if err != nil {
		return err
	}
	r := reader{Parser: p, rows: rows}
	return readLines(chunk, rows, "slurmctld", func(line *schemas.LogLine) {
		if err := r.read(line, time.UnixMicro(line.Micros).UTC()); err != nil {
			rows.Reject(line.Line, line.Message, err)
		}
	})
}

// ParseSlurmd reads a chunk of a node's slurmd.log.
func ParseSlurmd(chunk *wire.Chunk, rows *schemas.Rows) error {
	return readLines(chunk, rows, "slurmd", func(*schemas.LogLine) {})
}

func readLines(chunk *wire.Chunk, rows *schemas.Rows, program string, visit func(*schemas.LogLine)) error {
	clock, err := schemas.NewClock(&chunk.Header)
	if err != nil {
		return err
	}
	// A line with no stamp has the time of the one before, or else of the first that has one.
	latest, dated := cmp.Or(chunk.Anchor, chunk.ReadAt).UnixMicro(), !chunk.Anchor.IsZero()
	last := chunk.Offset + uint64(bytes.Count(chunk.Payload, []byte{'\n'}))
	for number, text := range schemas.Lines(chunk) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		line := schemas.LogLine{Line: number, Node: cmp.Or(chunk.Node, program), Program: program, Truncated: len(text) > wire.MaxLine}
		text = text[:min(len(text), wire.MaxLine)]
		if micros, message, ok := schemas.ReadSlurmLog(&clock, text); ok {
			for i := 0; !dated && i < len(rows.Logs); i++ {
				rows.Logs[i].Micros = micros
			}
			latest, dated, line.Message, line.Severity = micros, true, message, severityOf(message)
		} else {
			line.Message, line.Unparsed = text, true
		}
		if line.Micros = latest; !chunk.NotBefore.IsZero() && latest < chunk.NotBefore.UnixMicro() {
			continue
		}
		line.Partial = chunk.Partial && number == last
		rows.Logs = append(rows.Logs, line)
		if !line.Unparsed {
			visit(&line)
		}
	}
	return nil
}

func severityOf(message string) string {
	switch level, _, _ := strings.Cut(message, ": "); level {
	case "fatal":
		return "crit"
	case "error":
		return "err"
	case "warning":
		return "warning"
	case "debug", "debug2", "debug3", "debug4", "debug5":
		return "debug"
	}
	return ""
}
