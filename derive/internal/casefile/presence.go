package casefile

import (
	"context"
	"math/bits"
	"time"

	"github.com/inquest-hpc/inquest/derive/internal/verdict"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

// heard is all that was ever heard from a node.
type heard struct {
	Node   string    `ch:"node"`
	First  time.Time `ch:"first"`
	Last   time.Time `ch:"last"`
	Kernel bool      `ch:"kernel"`
}

// Roll tells, by place, what was ever heard from each node.
type Roll struct {
	topology *schemas.Topology
	nodes    map[string]heard
}

// Roll reads what was ever heard from every node of a cluster.
func (c Clerk) Roll(ctx context.Context, cluster string) (Roll, error) {
	return c.roll(ctx, query{cluster: cluster})
}

func (c Clerk) roll(ctx context.Context, q query) (Roll, error) {
	roll := Roll{c.Topology, map[string]heard{}}
	err := store.Each(ctx, c.DB, `
		SELECT node, toDateTime64(min(first_seen), 6, 'UTC') AS first, toDateTime64(max(last_seen), 6, 'UTC') AS last,
			toBool(max(kernel_minutes) != 0) AS kernel
		FROM stored_coverage WHERE cluster = @cluster AND `+q.onNodes("node")+` GROUP BY node`, q.args(nil),
		func(h heard) error {
			for _, place := range holders(c.Topology, h.Node) {
				all, known := roll.nodes[place]
				if !known || h.First.Before(all.First) {
					all.First = h.First
				}
				if h.Last.After(all.Last) {
					all.Last = h.Last
				}
				all.Kernel = all.Kernel || h.Kernel
				roll.nodes[place] = all
			}
			return nil
		})
	return roll, err
}

// holders lists the places that a node speaks for: a BlueGene midplane is heard when its cards are.
func holders(topology *schemas.Topology, node string) []string {
	place := topology.Place(node)
	return append(schemas.Enclosing(place), place)
}

// Heard sums up what was heard from a node against a run's end, as the awaited_heard column does.
// A verdict that awaits the node stands for as long as this does not change.
func (r Roll) Heard(node string, end time.Time) uint8 {
	h, known := r.nodes[r.topology.Place(node)]
	var sum uint8
	for i, holds := range []bool{known && !h.First.After(end), verdict.HeardAfter(h.Last, end), h.Kernel} {
		if holds {
			sum |= 1 << i
		}
	}
	return sum
}

// minutes has bit n set if the node was heard in minute n of an hour.
type minutes struct{ logs, beats uint64 }

// activity holds, for each place, its minutes in each hour from first on.
type activity struct {
	first time.Time
	nodes map[string][]minutes
}

func (c Clerk) activity(ctx context.Context, q query) (activity, error) {
	type hours struct {
		Node  string   `ch:"node"`
		Index []uint32 `ch:"indexes"`
		Logs  []uint64 `ch:"logs"`
		Beats []uint64 `ch:"beats"`
	}
	a := activity{q.since.Add(-verdict.Reach).Truncate(time.Hour), map[string][]minutes{}}
	last := q.until.Add(verdict.Reach)
	err := store.Each(ctx, c.DB, `
		SELECT node, groupArray(toUInt32(intDiv(toInt64(hour) - @first_second, 3600))) AS indexes,
			groupArray(toUInt64(log_minutes)) AS logs, groupArray(toUInt64(heartbeat_minutes)) AS beats
		FROM stored_coverage WHERE cluster = @cluster AND hour BETWEEN @first AND @last AND `+q.onNodes("node")+`
		GROUP BY node`, q.args(store.Args{"first": a.first, "first_second": a.first.Unix(), "last": last}),
		func(h hours) error {
			for _, place := range holders(c.Topology, h.Node) {
				if a.nodes[place] == nil {
					a.nodes[place] = make([]minutes, last.Sub(a.first)/time.Hour+1)
				}
				for i, index := range h.Index {
					a.nodes[place][index].logs |= h.Logs[i]
					a.nodes[place][index].beats |= h.Beats[i]
				}
			}
			return nil
		})
	return a, err
}

func (a activity) presence(roll Roll, node string, end time.Time) verdict.Presence {
	place := roll.topology.Place(node)
	h := roll.nodes[place]
	p := verdict.Presence{First: h.First, Last: h.Last, Kernel: h.Kernel}
	if hours := a.nodes[place]; hours != nil {
		i := end.Sub(a.first) / time.Hour
		p.LogBefore, p.LogAfter = closest(end, hours[i-1].logs, hours[i].logs, hours[i+1].logs)
		p.BeatBefore, p.BeatAfter = closest(end, hours[i-1].beats, hours[i].beats, hours[i+1].beats)
	}
	return p
}

// closest finds the set minutes nearest to a time, within an hour on each side, given the
// minutes of its own hour and of those around it. Its own minute counts as before.
func closest(at time.Time, previous, own, next uint64) (before, after time.Time) {
	const hour = 1<<60 - 1
	minute, m := at.Truncate(time.Minute), at.UTC().Minute()
	if past := (own<<(59-m) | previous>>(m+1)) & hour; past != 0 {
		before = minute.Add(-time.Duration(60-bits.Len64(past)) * time.Minute)
	}
	if future := (own>>(m+1) | next<<(59-m)) & hour; future != 0 {
		after = minute.Add(time.Duration(1+bits.TrailingZeros64(future)) * time.Minute)
	}
	return before, after
}
