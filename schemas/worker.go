package schemas

import "time"

// WorkerRecord is one thing that a Work Queue or TaskVine manager said about a worker.
type WorkerRecord struct {
	// Workflow is the ParentID of the manager's tasks.
	Workflow string    `ch:"workflow"`
	Worker   string    `ch:"worker"`
	Time     time.Time `ch:"ts"`
	// Event is "connected", "resources" or "disconnected".
	Event string `ch:"event"`
	// Node is set on connecting, CPUs with resources, and Reason on disconnecting.
	Node   string `ch:"node"`
	CPUs   uint32 `ch:"cpus"`
	Reason string `ch:"reason"`
	Line   uint64 `ch:"line"`
}
