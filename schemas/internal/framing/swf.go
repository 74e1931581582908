package framing

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/inquest-hpc/inquest/schemas/wire"
)

var swfRecord = regexp.MustCompile(`^\s*\d+(\s+-?\d+(\.\d*)?){17}\s*$`)

func recogniseSWF(lines []string) Match {
	match := Match{Score: 0.9 * shareOfRecords(lines, ";", swfRecord.MatchString)}
	var trace SWFTrace
	for _, line := range lines {
		trace.Follow(line)
	}
	switch {
	case trace.Start == 0:
		match.Warning = "the trace has no UnixStartTime header, so its times count from 1 January 1970"
	case !slices.ContainsFunc(lines, isSWFData):
		match.Score = 0.9 // Some headers are longer than the lines that are judged.
	}
	return match
}

func isSWFData(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != ';'
}

// SWFTrace is what a record of the Standard Workload Format needs from the lines before it.
type SWFTrace struct {
	// Start is the epoch that submit times count from.
	Start float64
	// Nodes and Processors are the size of the machine; 0 if not stated.
	Nodes, Processors float64
	// Summarised is set when a job that ran in parts also has a line for the whole.
	Summarised bool
	// PartEnd is when the last part of an unfinished job ended. The next part's wait counts from it.
	PartEnd float64
}

// Follow takes in the next line.
func (t *SWFTrace) Follow(line string) {
	comment, isComment := strings.CutPrefix(strings.TrimSpace(line), ";")
	if !isComment {
		t.followPart(strings.Fields(line))
		return
	}
	key, value, _ := strings.Cut(strings.ToLower(comment), ":")
	value, _, _ = strings.Cut(strings.TrimSpace(value), " ")
	number, _ := strconv.ParseFloat(value, 64) // Notes in place of a number leave it unstated.
	switch strings.TrimSpace(key) {
	case "unixstarttime":
		t.Start = number
	case "maxnodes":
		t.Nodes = number
	case "maxprocs":
		t.Processors = number
	case "preemption":
		t.Summarised = value == "double"
	}
}

func (t *SWFTrace) followPart(fields []string) {
	const status, toBeContinued = 10, "2"
	if len(fields) <= status || fields[status] != toBeContinued {
		return
	}
	var submit, wait, run float64
	for i, value := range []*float64{&submit, &wait, &run} {
		*value, _ = strconv.ParseFloat(fields[i+1], 64) // The parser rejects a bad number.
	}
	if submit >= 0 {
		t.PartEnd = submit
	}
	t.PartEnd += max(wait, 0) + max(run, 0)
}

func (t *SWFTrace) numbers() []*float64 {
	return []*float64{&t.Start, &t.Nodes, &t.Processors, &t.PartEnd}
}

// ResumeSWFTrace returns the state that a chunk's header carries.
func ResumeSWFTrace(header *wire.Header) *SWFTrace {
	t := new(SWFTrace)
	if words := strings.Fields(header.Preamble); len(words) > len(t.numbers()) {
		t.Summarised = words[0] == "true"
		for i, number := range t.numbers() {
			*number, _ = strconv.ParseFloat(words[i+1], 64)
		}
	}
	return t
}

func advanceSWF(header *wire.Header, payload []byte) {
	t := ResumeSWFTrace(header)
	for line := range strings.Lines(string(payload)) {
		t.Follow(line)
	}
	words := []string{strconv.FormatBool(t.Summarised)}
	for _, number := range t.numbers() {
		words = append(words, strconv.FormatFloat(*number, 'g', -1, 64))
	}
	header.Preamble = strings.Join(words, " ")
}
