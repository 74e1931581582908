package schemas

import "time"

// Severity is how bad an event is.
type Severity string

// The severities, mildest first.
const (
	SeverityInfo    Severity = "info"
	SeverityWarning Severity = "warning"
	SeverityError   Severity = "error"
	SeverityFatal   Severity = "fatal"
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

// Event is a row of the ras_events table: one report of a fault, or of a recovery from one.
type Event struct {
	Cluster string    `ch:"cluster" json:"cluster"`
	Time    time.Time `ch:"ts" json:"ts"`
	// Node is the subject, and Reporter the host that wrote the line.
	Node     string   `ch:"node" json:"node"`
	Reporter string   `ch:"reporter" json:"reporter"`
	Type     string   `ch:"type" json:"type"`
	Severity Severity `ch:"severity" json:"severity"`
	Blame    Blame    `ch:"blame" json:"blame"`
	// Count is how many faults the line reports. It is 0 for a line that only adds detail to
	// a report already counted.
	Count   uint32 `ch:"count" json:"count"`
	Message string `ch:"message" json:"message"`
	// Device is the GPU, DIMM, disk, port or file server concerned.
	Device string `ch:"device" json:"device,omitempty"`
	// JobID is the job that the line itself names, which may be the scheduler's raw id.
	JobID string `ch:"job_id" json:"job_id,omitempty"`
	// Attrs holds the other fields that the rule extracts, such as code and pid.
	Attrs map[string]string `ch:"attrs" json:"attrs,omitempty"`
	// Recovery marks the line that closes earlier events of this type, node and device.
	Recovery bool `ch:"recovery" json:"recovery,omitempty"`

	Rule       string `ch:"rule" json:"rule"`
	Generation uint64 `ch:"generation" json:"-"`
	// Vouched is set when no user could have forged the report.
	Vouched bool   `ch:"vouched" json:"vouched"`
	Origin  string `ch:"origin" json:"-"`
	Stream  uint64 `ch:"stream" json:"-"`
	Line    uint64 `ch:"line" json:"-"`
}
