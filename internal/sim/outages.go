package sim

import (
	"fmt"
	"slices"
	"time"
)

func (w *world) startOutages() {
	outages := []func(){w.lustreOutage, w.rackOutage, w.nfsOutage, w.lustreOutage, w.switchOutage}
	for i := range w.Outages {
		w.after(w.span(w.Duration/20, w.Duration*19/20), outages[i%len(outages)])
	}
}

// fileServer is how clients report a server's outage.
type fileServer struct {
	kind           string
	lost, restored string
	// evicted is what a client whose job dies may say on reconnecting.
	evicted string
}

func (w *world) lustreOutage() {
	index := w.IntN(24)
	target, nid := fmt.Sprintf("scratch-OST%04x", index), fmt.Sprintf("10.30.0.%d@o2ib", 11+index/4)
	client := target + "-osc-ffff9a4c81d2e000"
	w.serverOutage(fileServer{
		kind:     "lustre outage",
		lost:     fmt.Sprintf("Lustre: %s: Connection to %s (at %s) was lost; in progress operations using this service will wait for recovery to complete", client, target, nid),
		restored: fmt.Sprintf("Lustre: %s: Connection restored to %s (at %[2]s)", client, nid),
		evicted:  fmt.Sprintf("LustreError: 167-0: %s: This client was evicted by %s; in progress operations using this service will fail.", client, target),
	})
}

func (w *world) nfsOutage() {
	w.serverOutage(fileServer{kind: "nfs outage", lost: "nfs: server home1 not responding, still trying", restored: "nfs: server home1 OK"})
}

// serverOutage reaches the nodes of the jobs that use the server, and some others. Most of those
// jobs wait it out; some die in it or at its end, and some hang until their time limit.
func (w *world) serverOutage(server fileServer) {
	fault, length := w.newFault(server.kind, nil), w.span(4*time.Minute, 45*time.Minute)
	end := w.now + length
	noticed := map[*node]bool{}
	notice := func(n *node) {
		if noticed[n] {
			return
		}
		noticed[n] = true
		w.after(w.span(0, time.Minute), func() { w.log(n, kernel, "%s", server.lost) })
		w.after(length+w.span(time.Second, 40*time.Second), func() { w.log(n, kernel, "%s", server.restored) })
	}
	for _, r := range w.running() {
		if w.chance(0.6) {
			for _, n := range r.nodes {
				notice(n)
			}
			w.after(time.Minute, func() { w.stall(r, server, fault, end-w.now) })
		}
	}
	for _, n := range w.nodes {
		if w.chance(0.3) {
			notice(n)
		}
	}
}

func (w *world) stall(r *run, server fileServer, fault *Fault, left time.Duration) {
	n, logged := pick(w.dice, r.nodes), slices.ContainsFunc(r.nodes, w.heard)
	if w.chance(0.4) {
		w.after(2*time.Minute, func() {
			w.log(n, kernel, "INFO: task %s:%d blocked for more than 120 seconds.", r.user.program, w.pid())
		})
	}
	if w.chance(0.7) || !w.doom(r, fault, logged) {
		return
	}
	switch {
	case w.chance(0.2):
		// It hangs, and doom has booked its time limit.
	case server.evicted != "" && w.chance(0.6):
		w.after(left, func() { w.log(n, kernel, "%s", server.evicted) })
		w.kill(r, CauseSharedFault, left+w.span(time.Second, time.Minute))
	default:
		w.kill(r, CauseSharedFault, w.span(0, left))
	}
}

// running returns each run in progress once.
func (w *world) running() []*run {
	var runs []*run
	for _, n := range w.nodes {
		runs = append(runs, slices.DeleteFunc(n.runs(), func(r *run) bool { return r.nodes[0] != n })...)
	}
	return runs
}

func inService(nodes []*node) []*node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.drained })
}

func (w *world) rackOutage() {
	if nodes := inService(pick(w.dice, w.groups(nodesPerRack))); len(nodes) > 0 {
		w.crash(nodes, w.newFault("rack power loss", nodes), CauseSharedFault, false, w.span(30*time.Minute, 3*time.Hour))
	}
}

// switchOutage cuts the fabric under one leaf. Only jobs that span nodes need it.
func (w *world) switchOutage() {
	nodes := inService(pick(w.dice, w.groups(nodesPerSwitch)))
	fault, length := w.newFault("switch failure", nodes), w.span(10*time.Minute, time.Hour)
	for _, n := range nodes {
		w.after(w.span(0, time.Second), func() { w.log(n, kernel, "mlx5_core 0000:5e:00.0 ib0: Link down") })
		w.after(length, func() { w.log(n, kernel, "mlx5_core 0000:5e:00.0 ib0: Link up") })
		for _, r := range n.runs() {
			if len(r.nodes) > 1 && w.doom(r, fault, false) {
				w.kill(r, CauseSharedFault, time.Second+w.timeToDie(r))
			}
			r.logged = r.logged || r.fault == fault && w.heard(n)
		}
	}
	w.drain(nodes, length)
}
