package framing

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/inquest-hpc/inquest/schemas/wire"
)

func collectorFormats() []Format {
	return []Format{
		{Name: "metrics", Kind: Metrics, Recognise: recogniseMetrics, Advance: advanceMetrics},
		{Name: "checks", Kind: Metrics},
		{Name: "inventory", Kind: Metrics},
	}
}

var metricsRound = regexp.MustCompile(`^@\t\d{15,16}(\t|$)`)

func recogniseMetrics(lines []string) Match {
	if slices.ContainsFunc(lines, metricsRound.MatchString) {
		return Match{Score: 1}
	}
	return Match{}
}

// advanceMetrics keeps the last '@' line, which dates the lines that the next chunk starts with.
func advanceMetrics(header *wire.Header, payload []byte) {
	line := payload[bytes.LastIndex(payload, []byte("\n@\t"))+1:]
	if bytes.HasPrefix(line, []byte("@\t")) {
		line, _, _ = bytes.Cut(line, []byte("\n"))
		header.Preamble = TrimLineEnd(string(line))
	}
}
