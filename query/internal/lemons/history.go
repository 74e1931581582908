// Package lemons finds the nodes that fail more than their users and job sizes predict.
//
// There are two tests. One counts the separate faults that killed runs on a node. The other finds
// nodes that log nothing, by an excess of failures that look like their users' own. Nodes are named
// one at a time, and what each explains is not held against the nodes that shared its runs.
package lemons

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// outcome is how a run ended, as far as its nodes are concerned.
type outcome uint8

const (
	// survived is a run that completed or reached its time limit.
	survived outcome = iota
	// failed is a failure that no fault explains.
	failed
	// killed is a run that a node's fault ended.
	killed
	// censored is any other end. It says nothing of the nodes, but they were in use until then.
	censored
)

// run holds its names as small integers, since there can be millions. Times are Unix seconds.
type run struct {
	jobID string
	// tieBreaker orders runs of the same second, so that the answer never depends on the order of rows.
	tieBreaker int32
	// array is 0 for a job that is part of none.
	user, name, queue, array int32
	submit, start, end       int64
	outcome                  outcome
	nodes                    []int32
	// culprits are the nodes blamed for a killed run, if any are known.
	culprits            []int32
	incident, faultType string

	// risk is the predicted chance that the run fails unexplained.
	risk float64
	// explained is set once a lemon accounts for the kill.
	explained bool
}

func (r *run) hours() float64 { return float64(max(r.end-r.start, 1)) / 3600 }

// sizeClass puts 1 node, 2, 3 to 4, 5 to 8 and so on in classes of their own.
func (r *run) sizeClass() int32 { return int32(bits.Len(uint(len(r.nodes) - 1))) }

// suspects are the nodes that a kill counts against.
func (r *run) suspects() []int32 {
	if len(r.culprits) > 0 {
		return r.culprits
	}
	return r.nodes
}

// dictionary numbers names from 0.
type dictionary struct {
	numbers map[string]int32
	names   []string
}

func (d *dictionary) number(name string) int32 {
	number, known := d.numbers[name]
	if !known {
		if d.numbers == nil {
			d.numbers = map[string]int32{}
		}
		number = int32(len(d.names))
		name = strings.Clone(name)
		d.numbers[name], d.names = number, append(d.names, name)
	}
	return number
}

// history is one cluster's runs.
type history struct {
	runs  []run
	nodes dictionary
}

// node is what one node has been through.
type node struct {
	number int32
	// runs are indexes into the history, in order of their starts.
	runs  []int32
	kills []*run
	// expectedFaults is how many faults an ordinary node would have had in its place.
	expectedFaults float64
}

// byNode files each run under its nodes.
func (h *history) byNode() []node {
	order, sizes := make([]int32, len(h.runs)), make([]int, len(h.nodes.names))
	for i := range h.runs {
		order[i] = int32(i)
		for _, number := range h.runs[i].nodes {
			sizes[number]++
		}
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(h.runs[a].start, h.runs[b].start), cmp.Compare(h.runs[a].tieBreaker, h.runs[b].tieBreaker))
	})
	nodes := make([]node, len(sizes))
	for i := range nodes {
		nodes[i] = node{number: int32(i), runs: make([]int32, 0, sizes[i])}
	}
	for _, i := range order {
		r := &h.runs[i]
		for _, number := range r.nodes {
			nodes[number].runs = append(nodes[number].runs, i)
		}
		if r.outcome == killed {
			for _, number := range r.suspects() {
				nodes[number].kills = append(nodes[number].kills, r)
			}
		}
	}
	for i := range nodes {
		slices.SortStableFunc(nodes[i].kills, func(a, b *run) int { return cmp.Compare(a.end, b.end) })
	}
	return nodes
}

// tally is how often something happened, out of how much opportunity.
type tally struct{ count, exposure float64 }

// tallies keeps a tally for each group.
type tallies[K comparable] map[K]tally

func (t tallies[K]) add(group K, count, exposure float64) {
	sum := t[group]
	t[group] = tally{sum.count + count, sum.exposure + exposure}
}

// toward is the tally's rate, drawn toward a prior rate as if that had been seen over this exposure.
func (t tally) toward(prior, exposure float64) float64 {
	return (t.count + prior*exposure) / (t.exposure + exposure)
}
