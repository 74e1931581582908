package lemons

import "math"

const (
	// sameFault is how close, in seconds, two kills on a node lie if one fault did both.
	sameFault = 3600
	// spread is the shape of the gamma distribution of ordinary nodes' fault rates. At 2 their
	// standard deviation is 70% of their mean, which also leaves room for a repair that did not take.
	spread = 2.0
	// priorFaults is how many faults a queue or user must have had before their own rate
	// counts as much as the cluster's.
	priorFaults = 5.0
	// minFaults keeps one fault and a failed repair from making a lemon of a node that is seldom used.
	minFaults = 3
)

// faults returns the first kill by each separate fault that no other lemon explains.
func (n *node) faults() []*run {
	var firsts []*run
	var previous *run
	for _, r := range n.kills {
		if r.fault.explained {
			continue
		}
		if previous == nil || r.end-previous.end > sameFault && (r.fault.incident == "" || r.fault.incident != previous.fault.incident) {
			firsts = append(firsts, r)
		}
		previous = r
	}
	return firsts
}

// faultRates holds faults per node-hour, by queue and by user within it.
type faultRates struct {
	all     tally
	byQueue tallies[int32]
	byUser  tallies[[2]int32]
}

func (f *faultRates) add(r *run, count, exposure float64) {
	f.all.add(count, exposure)
	f.byQueue.of(r.queue).add(count, exposure)
	f.byUser.of([2]int32{r.queue, r.user}).add(count, exposure)
}

func (f *faultRates) of(r *run) float64 {
	// The added fault keeps the rate above zero on a cluster that has had hardly any.
	rate := (f.all.count + 1) / f.all.exposure
	rate = f.byQueue[r.queue].toward(rate, priorFaults/rate)
	return f.byUser[[2]int32{r.queue, r.user}].toward(rate, priorFaults/rate)
}

// expectFaults sets each node's expectedFaults. A kill with no known culprit counts against every
// node of its run, so a node that runs wide jobs is expected to have more.
func (h *history) expectFaults(nodes []node) {
	rates := faultRates{byQueue: tallies[int32]{}, byUser: tallies[[2]int32]{}}
	for r := range h.runs {
		rates.add(r, 0, r.hours()*float64(len(r.nodes)))
	}
	total := 0
	for i := range nodes {
		total += len(nodes[i].faults())
	}
	// No node adds more than this to the rates, or lemons would hide behind their own faults.
	limit, unplaced := 2+3*float64(total)/float64(len(nodes)), 0.0
	for i := range nodes {
		faults := nodes[i].faults()
		for _, r := range faults {
			weight := min(1, limit/float64(len(faults))) / float64(len(r.suspects()))
			rates.add(r, weight, 0)
			if len(r.fault.culprits) == 0 {
				unplaced += weight
			}
		}
	}
	unplacedShare := unplaced / (rates.all.count + 1)
	for _, a := range h.allocations {
		expected := 0.0
		for i := range a.runs {
			expected += rates.of(&a.runs[i]) * a.runs[i].hours()
		}
		for _, number := range a.nodes {
			nodes[number].expectedFaults += expected * (1 + unplacedShare*float64(len(a.nodes)-1))
		}
	}
}

// faultSurprise is minus the log of the chance that an ordinary node has this many faults or
// more. The count is negative binomial.
func faultSurprise(count int, expected float64) float64 {
	k := float64(count)
	if count < minFaults || k <= expected || expected == 0 {
		return 0
	}
	p := expected / (expected + spread)
	logGamma := func(x float64) float64 { value, _ := math.Lgamma(x); return value }
	logFirst := logGamma(k+spread) - logGamma(k+1) - logGamma(spread) + k*math.Log(p) + spread*math.Log1p(-p)
	sum := 0.0
	for term := 1.0; term > sum*1e-9; k++ {
		sum += term
		term *= p * (k + spread) / (k + 1)
	}
	return -logFirst - math.Log(sum)
}
