package verdict

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

// judged is what the verdicts table holds of a run.
type judged struct {
	schemas.Findings
	History
	// FaultType is empty if the verdict has no evidence.
	FaultType string `ch:"fault_type"`
}

// Explain gives a run's evidence, and what was heard from its nodes even if that decides nothing.
// The findings are those in the verdicts table, unless the run is not there yet.
func (j Judge) Explain(ctx context.Context, run schemas.Run) (Finding, error) {
	c := &Case{Run: run}
	var stored []judged
	fill := func(*Case) {}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		steps, err := j.readSteps(ctx, []schemas.Run{run})
		c.Steps = steps[run.RunID]
		return err
	})
	group.Go(func() error {
		stalled, err := j.readStalls(ctx, []schemas.Run{run})
		c.Stall = stalled[run.RunID]
		return err
	})
	group.Go(func() (err error) {
		stored, err = store.Select[judged](ctx, j.DB, "SELECT "+store.Columns[judged]()+` FROM stored_verdicts FINAL
			WHERE deleted = 0 AND cluster = @cluster AND job_id = @job AND run_id = @run AND last_seen = @end`,
			store.Args{"cluster": run.Cluster, "job": run.JobID, "run": run.RunID, "end": run.LastSeen})
		if err != nil || run.End == nil || run.NeverRan {
			return err
		}
		q := j.queryFor(&run)
		q.inFull = true
		if len(stored) > 0 {
			q.history = &stored[0].History
			// A run is blamed on its owner without evidence only once all its nodes are cleared, so no event has more to show.
			q.eventless = stored[0].Verdict == schemas.VerdictApplication && stored[0].FaultType == "" && !c.lackedFile()
		}
		fill, err = q.gather(ctx)
		return err
	})
	if err := group.Wait(); err != nil {
		return Finding{}, err
	}
	fill(c)
	f := Decide(c)
	if len(stored) > 0 {
		if stored[0].Verdict != f.Verdict {
			f.Evidence = nil // it is for the verdict that the next pass will store
		}
		f.Findings = stored[0].Findings
	}
	return f, nil
}
