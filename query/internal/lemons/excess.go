package lemons

import (
	"math"
	"slices"
)

const (
	// retryWindow is how soon, in seconds, after a failure the same job counts as being sent again.
	retryWindow = 1800
	// streak is how long, in seconds, after a user's failure on a node their runs there are left out.
	streak = 3600
	// priorRuns is how many runs a group must have before its own rate counts as much as its user's.
	priorRuns = 4.0
	// minSpoilage is the least share of its runs that a node must ruin to be worth pulling.
	minSpoilage = 0.05
)

func (r *run) isTrial() bool { return r.outcome == survived || r.outcome == failed }

// work identifies the runs that are alike: an array, or a user's jobs of one name and size.
type work struct {
	user, name, size, array int32
	retry                   bool
}

// assessRisks sets each run's risk from how the runs like it fared. Its own node's runs are among
// those, so an array that crashes on one node alone predicts its own failures.
func (h *history) assessRisks() {
	works, failures := make([]work, len(h.runs)), map[work][]int64{}
	for i := range h.runs {
		r := &h.runs[i]
		if works[i] = (work{user: r.user, array: r.array}); r.array != 0 {
			continue
		}
		if works[i].name, works[i].size = r.name, r.sizeClass(); r.outcome == failed {
			failures[works[i]] = append(failures[works[i]], r.end)
		}
	}
	for _, ends := range failures {
		slices.Sort(ends)
	}
	var all tally
	byUser, byWork := tallies[int32]{}, tallies[work]{}
	for i := range h.runs {
		r := &h.runs[i]
		if !r.isTrial() {
			continue
		}
		ends := failures[works[i]]
		next, _ := slices.BinarySearch(ends, r.submit)
		works[i].retry = next > 0 && r.submit-ends[next-1] <= retryWindow
		count := 0.0
		if r.outcome == failed {
			count = 1
		}
		all = tally{all.count + count, all.exposure + 1}
		byUser.add(r.user, count, 1)
		byWork.add(works[i], count, 1)
	}
	for i := range h.runs {
		r := &h.runs[i]
		r.risk = byWork[works[i]].toward(byUser[r.user].toward(all.toward(0.5, 2), priorRuns), priorRuns)
	}
}

// trials returns the node's runs that count as separate tests of it. One user's failures come in
// streaks, and the scheduler gives each the node that the last has just freed.
func (h *history) trials(n *node) []*run {
	trials, quietUntil := make([]*run, 0, len(n.runs)), map[int32]int64{}
	for _, i := range n.runs {
		r := &h.runs[i]
		if !r.isTrial() {
			continue
		}
		if r.start >= quietUntil[r.user] {
			trials = append(trials, r)
		}
		if r.outcome == failed {
			quietUntil[r.user] = max(quietUntil[r.user], r.end+streak)
		}
	}
	return trials
}

// excess is a fit of the model in which a node ruins a share of its runs, on top of their own risk.
type excess struct {
	spoilage float64
	// surprise is minus the log of the chance of so good a fit on a node that ruins none.
	surprise float64
}

// fitExcess is a likelihood-ratio test.
func fitExcess(trials []*run) excess {
	var odds []float64
	for _, r := range trials {
		if r.outcome == failed {
			odds = append(odds, (1-r.risk)/r.risk)
		}
	}
	survivors := float64(len(trials) - len(odds))
	rising := func(spoilage float64) bool {
		slope := -survivors / (1 - spoilage)
		for _, o := range odds {
			slope += o / (1 + spoilage*o)
		}
		return slope > 0
	}
	if !rising(minSpoilage) {
		return excess{}
	}
	low, high := minSpoilage, 1.0
	for range 16 {
		if middle := (low + high) / 2; rising(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	logRatio := survivors * math.Log1p(-low)
	for _, o := range odds {
		logRatio += math.Log1p(low * o)
	}
	// The normal tail of the signed root, in a form that does not underflow and errs high.
	return excess{spoilage: low, surprise: logRatio + math.Log(4*math.Pi*max(logRatio, 0)+1)/2}
}

// restsOnOneUser reports whether the excess is unremarkable without the user who adds most to it.
func restsOnOneUser(trials []*run, spoilage float64) bool {
	support := map[int32]float64{}
	var top int32
	for _, r := range trials {
		if r.outcome == failed {
			support[r.user] += math.Log1p(spoilage * (1 - r.risk) / r.risk)
		} else {
			support[r.user] += math.Log1p(-spoilage)
		}
		top = r.user
	}
	for user, sum := range support {
		if sum > support[top] || sum == support[top] && user < top {
			top = user
		}
	}
	others := slices.DeleteFunc(slices.Clone(trials), func(r *run) bool { return r.user == top })
	return fitExcess(others).surprise < -math.Log(0.01)
}
