// Package catalogue holds the fault rules and finds the one that a log line matches.
package catalogue

// Severity is how bad an event is.
type Severity string

// The severities, mildest first.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
	Fatal   Severity = "fatal"
)

// Blame is whose fault an event is.
type Blame string

// The parties that an event can blame.
const (
	BlameNode    Blame = "node"
	BlameJob     Blame = "job"
	BlameShared  Blame = "shared"
	BlameUnknown Blame = "unknown"
)
