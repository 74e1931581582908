package framing

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/schemas/wire"
)

var (
	condorEventLine = regexp.MustCompile(`^(\d{3}) \((-?\d+)\.(-?\d+)\.(-?\d+)\) ` +
		`(?:(\d{4})-(\d\d)-(\d\d)|(\d\d)/(\d\d))[ T](\d\d):(\d\d):(\d\d(?:\.\d+)?)(Z|[+-]\d\d:\d\d)?(?:\s+|$)`)
	condorAttribute = regexp.MustCompile(`^[A-Za-z_][\w.]* = `)
	condorJobAd     = regexp.MustCompile(`^(ClusterId|GlobalJobId|JobStatus|JobUniverse|QDate|CommittedSlotTime|CondorVersion) = `)
	condorEncoded   = regexp.MustCompile(`"(GlobalJobId|CondorVersion|EventTypeNumber|CommittedSlotTime)"\s*[:>]`)
)

// CondorEvent is the first line of an event in an HTCondor event log.
type CondorEvent struct {
	Code int
	// Cluster and Process make the job's id.
	Cluster, Process int
	Stamp            Stamp
	// Zone is the offset that the stamp states, if any.
	Zone string
	// Text is the rest of the line.
	Text string
}

// ReadCondorEvent reads the first line of an event, and reports whether line is one.
func ReadCondorEvent(line string) (CondorEvent, bool) {
	if len(line) < 5 || line[4] != '(' {
		return CondorEvent{}, false
	}
	groups := condorEventLine.FindStringSubmatch(line)
	if groups == nil {
		return CondorEvent{}, false
	}
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	seconds, _ := time.ParseDuration(groups[12] + "s")
	event := CondorEvent{
		Code: number(groups[1]), Cluster: number(groups[2]), Process: number(groups[3]),
		Stamp: Stamp{
			Year: number(groups[5]), Month: number(groups[6] + groups[8]), Day: number(groups[7] + groups[9]),
			Hour: number(groups[10]), Minute: number(groups[11]), Micros: seconds.Microseconds(),
		},
		Zone: groups[13],
		Text: strings.TrimSpace(line[len(groups[0]):]),
	}
	return event, event.Stamp.Valid()
}

// Time returns when the event happened, and moves the clock there.
func (e *CondorEvent) Time(clock *Clock) time.Time {
	if e.Zone == "" || e.Stamp.Year == 0 {
		return time.UnixMicro(clock.Micros(e.Stamp)).UTC()
	}
	zone, _ := LoadZone(strings.Replace(e.Zone, "Z", "UTC", 1))
	micros := e.Stamp.In(e.Stamp.Year, zone).UnixMicro() + e.Stamp.Micros
	clock.Set(micros)
	return time.UnixMicro(micros).UTC()
}

// IsCondorAttribute reports whether line is one "Name = value" of a job ad.
func IsCondorAttribute(line string) bool { return condorAttribute.MatchString(line) }

// EndsCondorRecord reports whether line closes an event or a job ad. The history file closes an
// ad with a banner, and condor_history -long with a blank line.
func EndsCondorRecord(previous, line string) bool {
	line = strings.TrimSpace(line)
	return line == "..." || strings.HasPrefix(line, "***") || line == "" && IsCondorAttribute(previous)
}

func recogniseCondor(lines []string) Match {
	switch {
	case slices.ContainsFunc(lines, condorEventLine.MatchString):
		return Match{Score: shareOfRecords(lines, "...", func(line string) bool {
			return line[0] == ' ' || line[0] == '\t' || condorEventLine.MatchString(line) || IsCondorAttribute(line)
		})}
	case slices.ContainsFunc(lines, condorJobAd.MatchString):
		return Match{Score: shareOfRecords(lines, "***", IsCondorAttribute)}
	case slices.ContainsFunc(lines, condorEncoded.MatchString):
		return Match{Score: 0.4, Problem: errors.New(
			"this is HTCondor's JSON or XML: import the output of condor_history -long, or an event log in the default format")}
	}
	return Match{}
}

func completeCondor(_ *wire.Header, lines []byte) int {
	lineStart := func(end int) int { return bytes.LastIndexByte(lines[:max(end-1, 0)], '\n') + 1 }
	for end := len(lines); end > 0; {
		start := lineStart(end)
		if EndsCondorRecord(string(lines[lineStart(start):start]), string(lines[start:end])) {
			return end
		}
		end = start
	}
	return 0
}

func advanceCondor(header *wire.Header, payload []byte) {
	clock, err := NewClock(header)
	if err != nil {
		return // The parser reports the zone.
	}
	for line := range strings.Lines(string(payload)) {
		if event, ok := ReadCondorEvent(TrimLineEnd(line)); ok {
			header.Anchor = event.Time(&clock)
		}
	}
}

func firstCondorStamp(lines []string) (Stamp, bool) {
	for _, line := range lines {
		if event, ok := ReadCondorEvent(line); ok {
			return event.Stamp, true
		}
	}
	return Stamp{}, false
}
