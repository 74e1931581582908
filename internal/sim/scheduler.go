package sim

import (
	"bytes"
	"fmt"
	"slices"
	"time"
)

// partition schedules first come, first served, onto its lowest free nodes. Later jobs may
// pass the first in line, except for some hours once it has lost patience.
type partition struct {
	name   string
	shared bool
	gpus   int
	nodes  []*node
	queue  []*job
	// open is 1 for each node that can take a job, and openCount counts them.
	open      []byte
	openCount int
	passDue   bool
	// blockedSince is when the first job in line became so.
	blockedSince time.Duration
}

const (
	backfillDepth = 50
	patience      = 2 * time.Hour
)

func (p *partition) capacity() int {
	if p.shared {
		return len(p.nodes) * slotsPerNode
	}
	return len(p.nodes)
}

func (p *partition) refresh(n *node) {
	p.openCount -= int(p.open[n.index])
	p.open[n.index] = 0
	if !n.drained && slices.Contains(n.slots[:], nil) {
		p.open[n.index] = 1
		p.openCount++
	}
}

// place returns nodes for j, or nil if it must wait.
func (p *partition) place(j *job) []*node {
	if j.size > p.openCount {
		return nil
	}
	if favourites := j.user.favourites; favourites != nil {
		if i := slices.IndexFunc(favourites, func(n *node) bool { return p.open[n.index] == 1 }); i >= 0 {
			return favourites[i : i+1]
		}
		return nil
	}
	nodes := make([]*node, 0, j.size)
	for i := 0; len(nodes) < j.size; i++ {
		i += bytes.IndexByte(p.open[i:], 1)
		nodes = append(nodes, p.nodes[i])
	}
	return nodes
}

func (w *world) submit(j *job) {
	p := j.user.partition
	if len(p.queue) == 0 {
		p.blockedSince = w.now
	}
	p.queue = append(p.queue, j)
	w.reschedule(p)
}

func (w *world) reschedule(p *partition) {
	if !p.passDue {
		p.passDue = true
		w.after(w.span(time.Second, 8*time.Second), func() { w.schedule(p) })
	}
}

func (w *world) schedule(p *partition) {
	p.passDue = false
	for i := 0; i < min(len(p.queue), backfillDepth) && p.openCount > 0; {
		j := p.queue[i]
		if nodes := p.place(j); nodes != nil {
			if p.queue = slices.Delete(p.queue, i, i+1); i == 0 {
				p.blockedSince = w.now
			}
			w.start(j, nodes)
		} else if waited := w.now - p.blockedSince; i == 0 && j.size > 1 && waited > patience && waited < 4*patience {
			return
		} else {
			i++
		}
	}
}

type run struct {
	*job
	nodes []*node
	// slot is its share of a shared node.
	slot  int
	start time.Duration
	// doomed is set once a fault has hold of the run, which then cannot end in its own way.
	doomed, ended bool
	fault         *Fault
	logged        bool
	decoy         string
}

// ending is how Slurm records the end of a run, and its true cause.
type ending struct {
	cause    Cause
	state    string
	exitCode string
}

var (
	completed = ending{CauseCompleted, "COMPLETED", "0:0"}
	timedOut  = ending{CauseTimeLimit, "TIMEOUT", "0:0"}
	preempted = ending{CausePreempted, "PREEMPTED", "0:0"}
)

func cancelledBy(u *user) ending {
	return ending{CauseCancelled, fmt.Sprintf("CANCELLED by %d", u.uid), "0:0"}
}

func (w *world) start(j *job, nodes []*node) {
	r := &run{job: j, nodes: nodes, start: w.now}
	for _, n := range nodes {
		if n.partition.shared {
			r.slot = slices.Index(n.slots[:], nil)
			n.slots[r.slot] = r
		} else {
			n.slots = [slotsPerNode]*run{r, r, r, r}
		}
		n.partition.refresh(n)
		w.springTraps(r, n)
	}
	w.log(nodes[0], "slurmd", "Launching batch job %s for UID %d", j.rawID, j.user.uid)
	w.planEnd(r)
}

// planEnd books the end that the run meets if no fault comes first.
func (w *world) planEnd(r *run) {
	length, end := r.work, func() { w.end(r, completed) }
	switch {
	case r.bug != nil:
		length, end = r.bugAfter, func() { w.failByBug(r) }
		w.planDecoy(r)
	case w.chance(0.04):
		length, end = w.span(time.Second, r.work), func() { w.end(r, cancelledBy(r.user)) }
	case w.chance(0.01):
		length, end = w.span(time.Second, r.work), func() { w.end(r, preempted) }
	}
	if length > r.limit {
		length, end = r.limit, func() { w.timeOut(r) }
	}
	w.after(length, func() {
		if !r.doomed {
			end()
		}
	})
}

func (w *world) timeOut(r *run) {
	if !r.ended {
		w.log(r.nodes[0], "slurmstepd", "error: *** JOB %s ON %s CANCELLED AT %s DUE TO TIME LIMIT ***",
			r.rawID, r.nodes[0].Name, w.stamp(w.now))
		w.end(r, timedOut)
	}
}

// doom hands a run to a fault, and reports whether it was still free to take.
func (w *world) doom(r *run, fault *Fault, logged bool) bool {
	if r.doomed || r.ended {
		return false
	}
	r.doomed, r.fault, r.logged = true, fault, logged
	w.after(r.start+r.limit-w.now, func() { w.timeOut(r) })
	return true
}

// killedCodes are no different from those of bugs.
var killedCodes = []string{"1:0", "1:0", "1:0", "134:0", "135:0", "143:0", "255:0", "0:6", "0:7", "0:9"}

func (w *world) kill(r *run, cause Cause, delay time.Duration) {
	w.after(delay, func() { w.end(r, ending{cause, "FAILED", pick(w.dice, killedCodes)}) })
}

func (w *world) end(r *run, e ending) {
	if r.ended {
		return
	}
	r.ended = true
	w.record(r, e)
	w.log(r.nodes[0], "slurmstepd", "done with job %s", r.rawID)
	for _, n := range r.nodes {
		for slot := range n.slots {
			if n.slots[slot] == r {
				n.slots[slot] = nil
			}
		}
		n.partition.refresh(n)
	}
	w.reschedule(r.user.partition)
	if r.requeue && (e.state == nodeFailState || e == preempted) {
		again := *r.job
		again.submit = w.now
		w.after(2*time.Minute, func() { w.submit(&again) })
	}
}
