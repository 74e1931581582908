package sim

import (
	"slices"
	"time"
)

// corrected are reports of errors that the hardware put right.
var corrected = []phrase{
	{kernel, "EDAC MC0: 1 CE memory read error on CPU_SrcID_0_MC_0_Chan_1_DIMM_0 (channel:1 slot:0 page:0x~ offset:0x0 grain:32 syndrome:0x0)"},
	{kernel, "EDAC MC2: 4 CE memory scrubbing error on CPU_SrcID_1_MC_0_Chan_0_DIMM_1 (channel:0 slot:1 page:0x~ offset:0x0 grain:32 syndrome:0x0)"},
	{kernel, "mce: [Hardware Error]: Machine check events logged"},
	{kernel, "pcieport 0000:80:01.1: PCIe Bus Error: severity=Corrected, type=Physical Layer, (Receiver ID)"},
	{kernel, "CPU31: Core temperature above threshold, cpu clock throttled (total events = #)"},
}

// survivable are real errors of a node that happen to kill nothing.
var survivable = []phrase{
	{kernel, "blk_update_request: I/O error, dev sdb, sector # op 0x0:(READ) flags 0x80700 phys_seg 1 prio class 0"},
	{kernel, "watchdog: BUG: soft lockup - CPU\\#9 stuck for 22s! [kworker/9:1:#]"},
	{kernel, "nvme nvme1: I/O # QID 3 timeout, reset controller"},
}

// quoted is fault text from programs other than the kernel.
var quoted = []phrase{
	{"sudo", "` : TTY=pts/0 ; PWD=/root ; USER=root ; COMMAND=/usr/bin/grep NVRM: Xid (PCI:0000:9b:00): 79, GPU has fallen off the bus /var/log/messages"},
	{"logger", "Kernel panic - not syncing: Fatal machine check"},
	{"sshd", "Invalid user EDAC MC0: 1 UE memory read error on DIMM_0 from ^ port #"},
	{"job-wrapper", "last time: kernel: NVRM: Xid (PCI:0000:1b:00): 48, pid=#, An uncorrectable double bit error (DBE) has been detected"},
}

// startHarmlessEvents sprinkles lines that kill nothing over the cluster, whatever runs there.
func (w *world) startHarmlessEvents() {
	w.every(nodeInterval(60, len(w.nodes)), func() { w.storm(pick(w.dice, w.nodes), 30*time.Minute) })
	w.every(nodeInterval(15, len(w.nodes)), func() { w.logPhrase(pick(w.dice, w.nodes), pick(w.dice, survivable)) })
	// A few nodes have a weak DIMM and complain of it all month. They are no lemons.
	for range len(w.nodes)/100 + 1 {
		n := pick(w.dice, w.nodes)
		w.every(20*time.Minute, func() { w.logPhrase(n, corrected[0]) })
	}
}

func (w *world) storm(n *node, length time.Duration) {
	line := pick(w.dice, corrected)
	for range w.between(1, 40) {
		w.after(w.span(0, length), func() { w.logPhrase(n, line) })
	}
}

// planDecoy surrounds some of the runs that a bug will end with lines that point elsewhere.
// Another job's OOM kill or GPU fault on a shared node needs no planting: sharing brings them.
func (w *world) planDecoy(r *run) {
	n, end := pick(w.dice, r.nodes), r.bugAfter
	shortlyBefore := end - w.span(0, min(end, time.Minute))
	switch roll := w.Float64(); {
	case roll < 0.04:
		r.decoy = "corrected errors"
		w.after(shortlyBefore, func() { w.storm(n, end-shortlyBefore) })
	case roll < 0.06:
		r.decoy = "quoted fault text"
		w.after(shortlyBefore, func() { w.logPhrase(n, pick(w.dice, quoted)) })
	case roll < 0.07:
		neighbour := n.partition.nodes[(r.nodes[len(r.nodes)-1].index+1)%len(n.partition.nodes)]
		w.after(shortlyBefore, func() {
			// Under a crashing array, the neighbour's error would lie at the end of that array's next task.
			if r.id == r.rawID && !slices.Contains(r.nodes, neighbour) {
				r.decoy = "fault on another node"
				w.logPhrase(neighbour, pick(w.dice, survivable))
			}
		})
	case roll < 0.073 && r.id == r.rawID:
		// Not for arrays: their tasks crowd onto one node, and a fault after several would make it a lemon.
		r.decoy = "the next job's fault"
		w.after(end, func() { n.ambush, n.ambushUntil = w.drawFaultKind(n), w.now+2*time.Minute })
	case roll < 0.25 && end > 2*time.Hour:
		r.decoy = "fault outlived by hours"
		w.after(w.span(0, end-2*time.Hour), func() { w.logPhrase(n, pick(w.dice, survivable)) })
	}
}
