package schemas

import (
	"github.com/inquest-hpc/inquest/schemas/internal/framing"
	"github.com/inquest-hpc/inquest/schemas/wire"
)

type (
	// Lead is the start of a log line, up to and including its time.
	Lead = framing.Lead
	// Timeline gives the lines of a log their times.
	Timeline = framing.Timeline
)

// NoPriority is the Priority of a Lead that states none.
const NoPriority = framing.NoPriority

// NewTimeline returns a timeline that stands just before the header's chunk.
func NewTimeline(header *wire.Header) (Timeline, error) { return framing.NewTimeline(header) }

// SplitHost divides what follows a syslog stamp into its host, if it names one, and the rest.
func SplitHost(text string) (host, rest string) { return framing.SplitHost(text) }

// PriorityNamed returns the syslog priority of names such as kern and warn, or NoPriority.
func PriorityNamed(facility, severity string) int { return framing.PriorityNamed(facility, severity) }

// WithoutColours removes the codes that dmesg, journalctl and grep colour their output with.
func WithoutColours(text string) string { return framing.WithoutColours(text) }

// SetPriority names the line's facility and severity, if priority is one of syslog's.
func (l *LogLine) SetPriority(priority int) {
	if priority >= 0 && priority < 8*len(framing.Facilities) {
		l.Facility, l.Severity = framing.Facilities[priority/8], framing.Severities[priority%8]
	}
}
