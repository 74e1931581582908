// Package framing knows each format well enough to recognise it and to cut between its records.
// Turning records into rows is the ingest stage's work.
package framing

import (
	"io"

	"github.com/inquest-hpc/inquest/schemas/wire"
)

// Kind is what a format's records are. Each kind has its own Kafka topic.
type Kind string

// The kinds of record.
const (
	Logs    Kind = "logs"
	Jobs    Kind = "jobs"
	Metrics Kind = "metrics"
)

// Format is one format's framing. All its state lives in the header of the next chunk, so a saved
// header is enough to resume a stream. Every func may be nil.
type Format struct {
	Name string
	// Family, if set, is another name that --format takes for this format.
	Family string
	Kind   Kind

	// Recognise judges the first lines of a file, given without line ends. It is nil for formats
	// that only collectors write.
	Recognise func(lines []string) Match
	// Unwrap rewrites a whole document, such as a JSON array, as one record a line. Closing the
	// result does not close the document.
	Unwrap func(document io.Reader) io.ReadCloser
	// Complete returns how many leading bytes of lines are whole records. Nil means all: each
	// line is a record.
	Complete func(next *wire.Header, lines []byte) int
	// Advance moves the Anchor and Preamble of header past its payload.
	Advance func(header *wire.Header, payload []byte)
	// Lead reads the start of a line of a log format.
	Lead LeadFunc
	// FirstStamp returns the first stamp in lines, for formats whose stamps may lack a year.
	FirstStamp func(lines []string) (Stamp, bool)
}

// Match is what a format makes of a file's first lines.
type Match struct {
	// Score is from 0, not this format, to 1, certainly this format. The highest wins.
	Score float64
	// NamesNoHost is set when the lines do not say which node they came from.
	NamesNoHost bool
	// CountsFromBoot is set when stamps are seconds since boot.
	CountsFromBoot bool
	// NeedsColumns is set when the file can be read only with a column list, which goes in the
	// first header's Preamble. Problem then says what to do without one.
	NeedsColumns bool
	// Problem, if set, is why the file cannot be read, and what to do instead.
	Problem error
	// Warning says what the file lacks, if it can be read all the same.
	Warning string
}

// TrimLineEnd removes a line's LF or CRLF.
func TrimLineEnd(line string) string {
	for line != "" && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line
}
