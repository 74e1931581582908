package casefile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/inquest-hpc/inquest/derive/internal/verdict"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

// neighbours gives each case the other runs on the nodes where it has events.
func (c Clerk) neighbours(ctx context.Context, q query, cases []*verdict.Case) error {
	byNode := map[string][]verdict.Neighbour{}
	since := q.until
	for _, k := range cases {
		for _, s := range k.Events {
			if byNode[s.Host] = nil; s.Time.Before(since) {
				since = s.Time
			}
		}
	}
	if delete(byNode, ""); len(byNode) == 0 {
		return nil
	}
	if q.since.Before(since) {
		since = q.since
	}
	err := store.Each(ctx, c.DB, `
		SELECT run_id, job_id, state, start, last_seen, gpus, arrayFilter(n -> n IN @hosts, j.nodes) AS nodes
		FROM jobs AS j
		WHERE cluster = @cluster AND start <= @until AND last_seen >= @since AND NOT never_ran AND notEmpty(nodes)`,
		q.args(store.Args{"hosts": slices.Collect(maps.Keys(byNode)), "since": since.Add(-verdict.Skew), "until": q.until.Add(verdict.Late)}),
		func(run schemas.Run) error {
			n := verdict.Neighbour{RunID: run.RunID, JobID: run.JobID, State: run.State, Start: *run.Start, End: run.LastSeen, GPUs: run.GPUs}
			for _, node := range run.Nodes {
				byNode[node] = append(byNode[node], n)
			}
			return nil
		})
	for _, k := range cases {
		k.Neighbours = map[string][]verdict.Neighbour{}
		for _, s := range k.Events {
			if _, done := k.Neighbours[s.Host]; !done {
				k.Neighbours[s.Host] = others(byNode[s.Host], &k.Run, s.Time)
			}
		}
	}
	return err
}

// others picks the runs that were on a node between its first event and just after the run's end.
func others(all []verdict.Neighbour, run *schemas.Run, first time.Time) []verdict.Neighbour {
	if run.End.Before(first) {
		first = *run.End
	}
	since, until := first.Add(-verdict.Skew), run.End.Add(verdict.Late)
	var picked []verdict.Neighbour
	for _, n := range all {
		if !n.End.Before(since) && !n.Start.After(until) && n.RunID != run.RunID {
			picked = append(picked, n)
		}
	}
	return picked
}

func (c Clerk) peers(ctx context.Context, q query) (*verdict.Peers, error) {
	var peers []verdict.Peer
	err := store.Each(ctx, c.DB, `
		SELECT user, name, state, exit_code, signal, last_seen,
			if(state = 'failed' OR length(j.nodes) <= @small, arraySlice(j.nodes, 1, @small + 1), []) AS nodes
		FROM jobs AS j
		WHERE cluster = @cluster AND last_seen BETWEEN @since AND @until AND end IS NOT NULL AND NOT never_ran
			AND state IN ('completed', 'failed', 'timeout')
		ORDER BY last_seen, job_id`,
		q.args(store.Args{"since": q.since.Add(-verdict.Memory), "until": q.until.Add(verdict.Memory), "small": verdict.SmallRun}),
		func(run schemas.Run) error {
			peers = append(peers, verdict.Peer{
				User: run.User, Name: run.Name, Failed: run.State == schemas.StateFailed,
				Exit: verdict.Exit(run.ExitCode, run.Signal), End: run.LastSeen, Nodes: run.Nodes,
			})
			return nil
		})
	return verdict.NewPeers(peers), err
}

// steps gives each case its steps that did not succeed.
func (c Clerk) steps(ctx context.Context, q query, cases []*verdict.Case) error {
	byRun, jobIDs := map[string]*verdict.Case{}, make([]string, len(cases))
	for i, k := range cases {
		byRun[k.Run.RunID], jobIDs[i] = k, k.Run.JobID
	}
	return store.Each(ctx, c.DB, `
		SELECT run_id, step, state, end, exit_code, signal FROM job_steps
		WHERE cluster = @cluster AND job_id IN @ids AND state != 'completed' AND end IS NOT NULL
		ORDER BY end, length(step), step`, q.args(store.Args{"ids": jobIDs}),
		func(s schemas.JobStep) error {
			if k := byRun[s.RunID]; k != nil {
				k.Steps = append(k.Steps, verdict.Step{Name: s.Step, State: s.State, End: *s.End, ExitCode: s.ExitCode, Signal: s.Signal})
			}
			return nil
		})
}
