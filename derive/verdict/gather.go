package verdict

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/internal/site"
	"github.com/inquest-hpc/inquest/internal/times"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/topology"
	"github.com/inquest-hpc/inquest/store"
)

// Judge reads the evidence on runs from the store, and has Decide weigh it. Nothing joins all runs
// to all events: only what lies around the ends of the runs that did not complete is read.
type Judge struct {
	DB *store.DB
	*site.Site
}

// A source reads one kind of evidence for all of a query's runs, and returns what gives a case its
// share. A verdict can be judged again years later, so a source may not read lines or samples.
type source func(context.Context, *query) (fill func(*Case), err error)

// sources read at once, and fill a case in this order.
var sources = []struct {
	name string
	read source
}{
	{"events", readEvents},
	{"coverage", readCoverage},
	{"rare lines", readUnexplained},
	{"whose GPUs were whose", readGPUs},
	{"the runs that ended around then", readHistory},
}

// fewNodes is the most names that a list of changed nodes holds.
const fewNodes = schemas.MostChangedNodes

// mostInScope is the most names worth sending to the server. With more, it is quicker to read the
// rows of every node.
const mostInScope = 32_768

// query is the part of the store that some ended runs need.
type query struct {
	Judge
	cluster string
	runs    []*schemas.Run
	// since and until bound the runs' ends.
	since, until time.Time
	// scope is nil for all nodes.
	scope  *topology.Scope
	clocks clocks
	glance func() (glance, error)
	// inFull is set when the evidence is to be shown, and not only weighed.
	inFull bool
	// history, if known, spares reading the other runs of half a day.
	history *History
	// eventless is set once it is known that no event bears on the runs, which spares most of the reading.
	eventless bool
}

func (j Judge) queryFor(runs ...*schemas.Run) *query {
	q := &query{Judge: j, cluster: runs[0].Cluster, runs: runs, since: *runs[0].End, until: *runs[0].End}
	nodes := map[string]bool{"": true}
	for _, run := range runs {
		q.since, q.until = times.Earlier(q.since, *run.End), times.Later(q.until, *run.End)
		for i := 0; i < len(run.Nodes) && len(nodes) <= mostInScope; i++ {
			nodes[run.Nodes[i]] = true
		}
	}
	if len(nodes) <= mostInScope {
		q.scope = new(j.Topology.Scope(slices.Collect(maps.Keys(nodes))))
	}
	return q
}

func (q *query) onNodes(column string) string {
	if q.scope == nil {
		return "true"
	}
	return q.scope.Condition(column)
}

func (q *query) args(more store.Args) store.Args {
	args := store.Args{"cluster": q.cluster}
	if q.scope != nil {
		args["scope_names"], args["scope_within"] = store.List(q.scope.Names), q.scope.Within
	}
	maps.Copy(args, more)
	return args
}

// gather returns what fills in the case of one of the query's runs. Cases are made one at a time,
// since all of them together could be far larger than the evidence that they share.
func (q *query) gather(ctx context.Context) (fill func(*Case), err error) {
	if q.clocks, err = readClocks(ctx, q); err != nil {
		return nil, fmt.Errorf("reading the errors of clocks: %w", err)
	}
	fills := make([]func(*Case), len(sources))
	group, ctx := errgroup.WithContext(ctx)
	q.glance = sync.OnceValues(func() (glance, error) { return takeGlance(ctx, q) })
	for i, s := range sources {
		group.Go(func() (err error) {
			if fills[i], err = s.read(ctx, q); err != nil {
				return fmt.Errorf("reading %s: %w", s.name, err)
			}
			return nil
		})
	}
	return func(c *Case) {
		for _, fill := range fills {
			fill(c)
		}
	}, group.Wait()
}

// eachCase visits the case of each of some runs of one cluster. The evidence between their first
// end and their last is held in memory.
func (j Judge) eachCase(ctx context.Context, runs []schemas.Run, visit func(*Case)) error {
	steps, err := j.readSteps(ctx, runs)
	if err != nil {
		return fmt.Errorf("reading steps: %w", err)
	}
	stalled, err := j.readStalls(ctx, runs)
	if err != nil {
		return fmt.Errorf("reading stalls: %w", err)
	}
	var open []*schemas.Run
	for i := range runs {
		if run := &runs[i]; NeedsEvidence(run) && run.End != nil {
			open = append(open, run)
		} else {
			visit(&Case{Run: *run, Steps: steps[run.RunID], Stall: stalled[run.RunID]})
		}
	}
	if len(open) == 0 {
		return nil
	}
	fill, err := j.queryFor(open...).gather(ctx)
	if err != nil {
		return err
	}
	var c Case
	for _, run := range open {
		c = Case{Run: *run, Steps: steps[run.RunID], Stall: stalled[run.RunID], Presence: c.Presence[:0]}
		fill(&c)
		visit(&c)
	}
	return nil
}

// readSteps returns, by run id, the steps that did not succeed.
func (j Judge) readSteps(ctx context.Context, runs []schemas.Run) (map[string][]Step, error) {
	var ids store.List
	for i := range runs {
		if runs[i].End != nil {
			ids = append(ids, runs[i].JobID)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	args := store.Args{"cluster": runs[0].Cluster}
	ids, err := ids.Among(ctx, j.DB, "job_id", "stored_job_steps WHERE cluster = @cluster AND state != 'completed'", args)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	args["ids"] = ids
	steps := map[string][]Step{}
	return steps, store.Each(ctx, j.DB, `
		SELECT run_id, step, state, end, exit_code, signal FROM job_steps
		WHERE cluster = @cluster AND job_id IN @ids AND state != 'completed' AND end IS NOT NULL
		ORDER BY end, length(step), step`, args,
		func(s schemas.JobStep) error {
			step := Step{Name: s.Step, State: s.State, End: *s.End, ExitCode: s.ExitCode, Signal: s.Signal}
			steps[s.RunID] = append(steps[s.RunID], step)
			return nil
		})
}

// currentRunsSQL is FROM and WHERE for the runs that fit a condition, of the jobs that also fit a
// narrower one. Finding their ids first spares merging the versions of every other run.
func currentRunsSQL(condition, narrower string) string {
	condition = "cluster = @cluster AND " + condition
	return " FROM jobs WHERE job_id IN (SELECT job_id FROM stored_jobs WHERE " + condition + " AND " + narrower + ") AND " + condition
}
