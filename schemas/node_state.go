package schemas

import "time"

// NodeState is whether the scheduler can give a node work. Whether it has work, the runs say.
type NodeState string

// The node states.
const (
	NodeUp NodeState = "up"
	// NodeDraining finishes its jobs and takes no new ones; NodeDrained has finished them.
	NodeDraining    NodeState = "draining"
	NodeDrained     NodeState = "drained"
	NodeDown        NodeState = "down"
	NodeMaintenance NodeState = "maintenance"
	NodePoweredDown NodeState = "powered_down"
)

// NodeRecord is one thing that a scheduler said about a node. A size of 0 is unknown.
type NodeRecord struct {
	Node        string    `ch:"node"`
	Time        time.Time `ch:"ts"`
	State       NodeState `ch:"state"`
	Reason      string    `ch:"reason"`
	CPUs        uint32    `ch:"cpus"`
	GPUs        uint32    `ch:"gpus"`
	MemoryBytes uint64    `ch:"memory_bytes"`
	// Line is as in JobRecord.
	Line uint64 `ch:"line"`
}
