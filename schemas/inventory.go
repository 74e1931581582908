package schemas

import "time"

// PartKind is what sort of hardware or software a part is.
type PartKind string

// The kinds of part.
const (
	PartSystem  PartKind = "system"
	PartBoard   PartKind = "board"
	PartBIOS    PartKind = "bios"
	PartCPU     PartKind = "cpu"
	PartDIMM    PartKind = "dimm"
	PartGPU     PartKind = "gpu"
	PartHCA     PartKind = "hca"
	PartDisk    PartKind = "disk"
	PartOS      PartKind = "os"
	PartKernel  PartKind = "kernel"
	PartDriver  PartKind = "driver"
	PartPackage PartKind = "package"
)

// PartKinds lists the kinds in the order that answers show them.
var PartKinds = []PartKind{
	PartSystem, PartBoard, PartBIOS, PartCPU, PartDIMM, PartGPU, PartHCA, PartDisk, PartOS, PartKernel, PartDriver, PartPackage,
}

// Part is a piece of a node's hardware or software. No two of a node's parts share Kind and Slot.
type Part struct {
	Kind PartKind `ch:"kind" json:"kind"`
	// Slot is where the part sits, or the name of a driver or package.
	Slot string `ch:"slot" json:"slot"`
	// Device is the kernel's name for it, if that is not its slot.
	Device string `ch:"device" json:"device"`
	Model  string `ch:"model" json:"model"`
	Serial string `ch:"serial" json:"serial"`
	// Revision is the version of its firmware, or of the software.
	Revision  string `ch:"revision" json:"revision"`
	SizeBytes uint64 `ch:"size_bytes" json:"size_bytes"`
}

// InventoryFormat is the format of chunks whose lines are each an InventoryReport, as JSON.
const InventoryFormat = "inventory"

// InventoryReport lists all the parts of the chunk's node. One that it leaves out has gone.
type InventoryReport struct {
	Time  time.Time `json:"ts"`
	Parts []Part    `json:"parts"`
}

// PartRecord is a row of the inventory_reports table.
type PartRecord struct {
	Cluster string    `ch:"cluster"`
	Node    string    `ch:"node"`
	Time    time.Time `ch:"ts"`
	Part
}
