package schemas

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/inquest-hpc/inquest/schemas/internal/framing"
	"github.com/inquest-hpc/inquest/schemas/wire"
)

// The framing types that collectors and workers share.
type (
	// Format is how to recognise one format and cut between its records.
	Format = framing.Format
	// Match is what a format makes of a file's first lines.
	Match = framing.Match
	// Kind is what a format's records are.
	Kind = framing.Kind
	// Stamp is a wall-clock reading with no zone, and perhaps no year.
	Stamp = framing.Stamp
	// Clock turns a stream's stamps into instants.
	Clock = framing.Clock
)

// The kinds of record.
const (
	KindLogs    = framing.Logs
	KindJobs    = framing.Jobs
	KindMetrics = framing.Metrics
)

var formats = framing.Formats()

// FormatNamed finds a format by the name that headers and --format use.
func FormatNamed(name string) (Format, error) {
	i := slices.IndexFunc(formats, func(f Format) bool { return f.Name == name })
	if i < 0 {
		return Format{}, fmt.Errorf("unknown format %q; the formats known are %s", name, FileFormatNames())
	}
	return formats[i], nil
}

// FileFormatNames lists the formats that files can have, for messages.
func FileFormatNames() string {
	var names []string
	for _, f := range formats {
		if f.Recognise != nil {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// Recognise picks the format that best fits a file's first lines. The score is 0 if none does.
func Recognise(lines []string) (best Format, match Match) {
	// Syslog comes in thousands of files. Where it is plain, no other format need see every line.
	const glance, plain = 16, 0.79
	if len(lines) > glance {
		if f, m := Recognise(lines[:glance]); f.Name == "syslog" && m.Score > plain {
			if m = f.Recognise(lines); m.Score > plain {
				return f, m
			}
		}
	}
	for _, f := range formats {
		if f.Recognise == nil {
			continue
		}
		if m := f.Recognise(lines); m.Score > match.Score {
			best, match = f, m
		}
	}
	return best, match
}

// NewClock returns a clock that stands at the header's anchor, in its zone.
func NewClock(header *wire.Header) (Clock, error) { return framing.NewClock(header) }

// LoadZone reads a header's Zone: an IANA name, an offset such as "+02:00", or empty for UTC.
func LoadZone(name string) (*time.Location, error) { return framing.LoadZone(name) }

// Lines yields each line of a chunk, without its line end, with its number in the stream from 1.
// The strings share the payload's memory.
func Lines(chunk *wire.Chunk) iter.Seq2[uint64, string] {
	return func(yield func(uint64, string) bool) {
		number := chunk.Offset
		for line := range strings.Lines(unsafe.String(unsafe.SliceData(chunk.Payload), len(chunk.Payload))) {
			number++
			if !yield(number, framing.TrimLineEnd(line)) {
				return
			}
		}
	}
}
