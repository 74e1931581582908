package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/schemas/hostlist"
)

// reach is what a fault kills.
type reach int

const (
	// oneSlot is the job that has the GPU or the page; on a shared node the others live.
	oneSlot reach = iota
	allJobs
	// wholeNode stops the machine, and Slurm notices minutes later.
	wholeNode
)

// faultKind is a way for a node to break.
type faultKind struct {
	name     string
	weight   float64
	needsGPU bool
	reach    reach
	// lines come from the kernel. They are phrases, in which <gpu> and <comm> are filled too.
	lines []string
}

var faultKinds = []*faultKind{
	{"gpu off the bus", 14, true, oneSlot, []string{
		"NVRM: Xid (PCI:<gpu>): 79, pid=#, name=<comm>, GPU has fallen off the bus.",
		"NVRM: GPU <gpu>.0: GPU has fallen off the bus.",
	}},
	{"gpu double-bit error", 10, true, oneSlot, []string{
		"NVRM: Xid (PCI:<gpu>): 48, pid=#, name=<comm>, An uncorrectable double bit error (DBE) has been detected on GPU in the framebuffer at partition 2, subpartition 1.",
		"NVRM: Xid (PCI:<gpu>): 45, pid=#, name=<comm>, Ch 00000010",
	}},
	{"gpu contained error", 6, true, oneSlot, []string{"NVRM: Xid (PCI:<gpu>): 94, pid=#, name=<comm>, Contained: SM (0x1). RST: No, D-RST: No"}},
	{"gpu firmware timeout", 8, true, oneSlot, []string{
		"NVRM: Xid (PCI:<gpu>): 119, pid=#, name=nvidia-smi, Timeout after 6s of waiting for RPC response from GPU0 GSP! Expected function 76 (GSP_RM_CONTROL) (0x~ 0x4).",
	}},
	{"nvlink failure", 5, true, oneSlot, []string{"NVRM: Xid (PCI:<gpu>): 74, pid=#, name=<comm>, NVLink: fatal error detected on link 4(0x0, 0x0, 0x10000, 0x0, 0x0, 0x0, 0x0)"}},
	{"uncorrected memory error", 10, false, oneSlot, []string{
		"EDAC MC1: 1 UE memory read error on CPU_SrcID_1_MC_0_Chan_2_DIMM_0 (channel:2 slot:0 page:0x~ offset:0x0 grain:32)",
		"Memory failure: 0x~: Sending SIGBUS to <comm>:# due to hardware memory corruption",
	}},
	{"local disk failure", 6, false, allJobs, []string{
		"blk_update_request: critical medium error, dev sda, sector # op 0x0:(READ) flags 0x0 phys_seg 1 prio class 0",
		"XFS (sda3): metadata I/O error in \"xfs_imap_to_bp+0x5c/0xa0 [xfs]\" at daddr 0x~ len 32 error 5",
	}},
	{"nvme failure", 3, false, allJobs, []string{
		"nvme nvme0: I/O # QID 7 timeout, reset controller",
		"nvme nvme0: Disabling device after reset failure: -19",
	}},
	{"network adapter failure", 5, false, allJobs, []string{
		"mlx5_core 0000:5e:00.0: poll_health:#:(pid 0): device's health compromised - reached miss count",
	}},
	{"link down", 7, false, allJobs, []string{"mlx5_core 0000:5e:00.0 ib0: Link down"}},
	{"pcie failure", 3, false, allJobs, []string{
		"pcieport 0000:5d:02.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer, (Requester ID)",
	}},
	{"kernel oops", 4, false, oneSlot, []string{
		"BUG: kernel NULL pointer dereference, address: 0000000000000018",
	}},
	{"machine check", 5, false, wholeNode, []string{
		"mce: [Hardware Error]: CPU 17: Machine Check: 5 Bank 4: be00000000800400",
		"Kernel panic - not syncing: Fatal machine check",
	}},
	{"hard lockup", 4, false, wholeNode, []string{"NMI watchdog: Watchdog detected hard LOCKUP on cpu 23"}},
	{"overheating", 2, false, wholeNode, []string{
		"CPU12: Package temperature above threshold, cpu clock throttled (total events = #)",
		"thermal thermal_zone0: critical temperature reached (105 C), shutting down",
	}},
	{"crash with no last words", 10, false, wholeNode, nil},
	{"fault with no report", 4, false, allJobs, nil},
}

const (
	nodeFailState = "NODE_FAIL"
	// slurmdTimeout is Slurm's default wait before it gives a node up.
	slurmdTimeout = 5 * time.Minute
	// relapseChance is how often a repair fails to cure an ordinary node.
	relapseChance = 0.1
	// oversightChance is how often a broken node stays in service for a while, killing each job that it is given.
	oversightChance = 0.1
)

func (w *world) drawFaultKind(n *node) *faultKind {
	return pickWeighted(w.dice, faultKinds, func(k *faultKind) float64 {
		if k.needsGPU && n.GPUs == 0 {
			return 0
		}
		return k.weight
	})
}

// startFaults gives nodes unequal rates around FaultRate: by their frailty, and threefold with GPUs.
func (w *world) startFaults() {
	weight := func(n *node) float64 { return n.frailty * (1 + 2*float64(n.GPUs)/slotsPerNode) }
	total := 0.0
	for _, n := range w.nodes {
		total += weight(n)
	}
	for _, n := range w.nodes {
		w.every(nodeInterval(w.FaultRate*weight(n)*float64(len(w.nodes))/total, 1), func() {
			kind := w.drawFaultKind(n)
			w.strike(n, kind, w.repairTime())
			if w.chance(relapseChance) {
				w.after(w.span(6*time.Hour, 5*day), func() { w.strike(n, kind, w.repairTime()) })
			}
		})
	}
}

func (w *world) repairTime() time.Duration { return min(w.logNormal(3*time.Hour, 1), 3*day) }

// plantLemons makes nodes bad, of each kind in turn. They pass their health checks, so they are
// soon back in service.
func (w *world) plantLemons() {
	for i, index := range w.Perm(len(w.nodes))[:w.Lemons] {
		n := w.nodes[index]
		if (uint64(i)+w.Seed)%2 == 0 {
			n.Lemon, n.spoilage = LemonQuiet, w.uniform(0.15, 0.5)
			continue
		}
		n.Lemon = LemonRecurring
		kind := w.drawFaultKind(n)
		// At the default rate this is a fault every 1.5 to 4 days.
		w.every(nodeInterval(w.FaultRate*w.uniform(40, 100), 1), func() { w.strike(n, kind, w.span(10*time.Minute, time.Hour)) })
	}
}

// springTraps lets whatever awaits a new run on n have it.
func (w *world) springTraps(r *run, n *node) {
	if n.blight != nil && w.doom(r, n.blight, n.blightLogged) {
		w.kill(r, CauseNodeFault, w.span(5*time.Second, 2*time.Minute))
	}
	if kind := n.ambush; kind != nil && w.now < n.ambushUntil {
		w.after(w.span(3*time.Second, 2*time.Minute), func() { w.strike(n, kind, w.repairTime()) })
	}
	if n.ambush = nil; n.spoilage > 0 && w.chance(n.spoilage) {
		w.after(w.span(time.Second, r.work), func() {
			if fault := (Fault{"quiet lemon", w.clock(), []string{n.Name}}); w.doom(r, &fault, false) {
				w.truth.Faults = append(w.truth.Faults, fault)
				w.kill(r, CauseNodeFault, time.Second)
			}
		})
	}
}

func (w *world) newFault(kind string, nodes []*node) *Fault {
	fault := Fault{Kind: kind, Time: w.clock(), Nodes: names(nodes)}
	w.truth.Faults = append(w.truth.Faults, fault)
	return &fault
}

// strike breaks a node, and takes it out of service for the repair.
func (w *world) strike(n *node, kind *faultKind, repair time.Duration) {
	if n.drained || n.blight != nil {
		return
	}
	fault, slot := w.newFault(kind.name, []*node{n}), w.IntN(slotsPerNode)
	victims, comm := n.runs(), "kworker"
	if r := n.slots[slot]; r != nil {
		comm = r.user.program
	}
	if kind.reach == oneSlot {
		victims = slices.DeleteFunc(victims, func(r *run) bool { return r != n.slots[slot] })
	}
	// A dying kernel often fails to get its last lines onto the network.
	logged := len(kind.lines) > 0 && w.heard(n) && (kind.reach != wholeNode || w.chance(0.6))
	if logged {
		fill := strings.NewReplacer("<gpu>", gpuAddresses[slot], "<comm>", comm)
		for _, line := range kind.lines {
			w.logPhrase(n, phrase{kernel, fill.Replace(line)})
		}
	}
	if kind.reach == wholeNode {
		w.crash([]*node{n}, fault, CauseNodeFault, logged, repair)
		return
	}
	for _, r := range victims {
		if w.doom(r, fault, logged) {
			w.kill(r, CauseNodeFault, w.timeToDie(r))
		}
	}
	if (kind.reach == allJobs || !n.partition.shared) && w.chance(oversightChance) {
		n.blight, n.blightLogged = fault, logged
		w.after(min(w.logNormal(10*time.Minute, 1), 2*time.Hour), func() { w.repair(n, repair) })
		return
	}
	w.repair(n, repair)
}

// repair takes a node that is still up out of service. Most repairs end in a reboot; the rest
// leave no sign in the logs.
func (w *world) repair(n *node, length time.Duration) {
	n.blight = nil
	w.after(length, func() {
		if !n.dead && len(n.runs()) == 0 && w.chance(0.7) {
			w.logBoot(n)
		}
	})
	w.drain([]*node{n}, length)
}

// timeToDie is how long a job takes to notice a fault. Mostly that is seconds, but the ranks
// of a wide GPU job may wait out a collective's ten-minute timeout.
func (w *world) timeToDie(r *run) time.Duration {
	if r.user.partition.gpus > 0 && len(r.nodes) > 1 && w.chance(0.1) {
		return 10*time.Minute + w.span(0, 30*time.Second)
	}
	return w.logNormal(12*time.Second, 1.4)
}

func (w *world) drain(nodes []*node, repair time.Duration) {
	for _, n := range nodes {
		n.drained = true
		n.partition.refresh(n)
	}
	w.after(repair, func() {
		for _, n := range nodes {
			if n.dead {
				w.boot(n)
			}
			n.drained = false
			n.partition.refresh(n)
			w.reschedule(n.partition)
		}
	})
}

func (w *world) boot(n *node) {
	w.truth.Absences[n.downtime].Until = w.clock()
	n.dead = false
	w.logBoot(n)
	w.logController("Node %s now responding", n.Name)
	w.logController("node %s returned to service", n.Name)
}

func (w *world) logBoot(n *node) {
	n.bootedAt = w.now
	for _, line := range bootLines {
		w.logPhrase(n, line)
	}
}

// crash stops nodes dead. A job that spans others may die of a lost peer before Slurm notices.
func (w *world) crash(nodes []*node, fault *Fault, cause Cause, logged bool, repair time.Duration) {
	type victim struct {
		*run
		node *node
	}
	var victims []victim
	for _, n := range nodes {
		if !n.dead {
			n.downtime = len(w.truth.Absences)
			w.truth.Absences = append(w.truth.Absences, Absence{Node: n.Name, From: w.clock(), Crashed: true})
		}
		n.dead = true
	}
	for _, n := range nodes {
		for _, r := range n.runs() {
			if !w.doom(r, fault, logged) {
				continue
			}
			if victims = append(victims, victim{r, n}); !r.nodes[0].dead && w.chance(0.3) {
				w.kill(r, cause, w.span(20*time.Second, 3*time.Minute))
			}
		}
	}
	notice := slurmdTimeout + w.span(0, 100*time.Second)
	w.drain(nodes, notice+repair)
	w.after(notice, func() {
		for _, v := range victims {
			if v.ended {
				continue
			}
			if v.requeue {
				w.logController("requeue job JobId=%s due to failure of node %s", v.rawID, v.node.Name)
			} else {
				w.logController("Killing JobId=%s on failed node %s", v.rawID, v.node.Name)
			}
			v.logged = true
			w.end(v.run, ending{cause, nodeFailState, "1:0"})
		}
		w.logController("error: Nodes %s not responding, setting DOWN", hostlist.Fold(names(nodes)))
	})
}
