package runs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

// pageRecords is how many changed records are merged at a time, which bounds memory.
const pageRecords = 25_000

// Update recomputes the runs and steps of every job that the changes touch. The rows that it
// writes, tombstones included, carry version.
func Update(ctx context.Context, db *store.DB, changes []schemas.Change, version uint64) error {
	passes := map[string]*pass{}
	for _, change := range changes {
		if change.Kind != schemas.ChangedJobs {
			continue
		}
		p := cmp.Or(passes[change.Cluster], &pass{db: db, cluster: change.Cluster, version: version, pageRecords: pageRecords})
		p.batches, p.everything = append(p.batches, change.Batch), p.everything || change.Everything
		passes[change.Cluster] = p
	}
	for _, p := range passes {
		if err := p.run(ctx); err != nil {
			return fmt.Errorf("deriving the runs of cluster %s: %w", p.cluster, err)
		}
	}
	return nil
}

// pass updates one cluster. It pages through the changed jobs in the order of the tables' key,
// so that each page reads only its own stretch, whatever order the records arrived in.
type pass struct {
	db          *store.DB
	cluster     string
	version     uint64
	batches     []uint64
	everything  bool
	pageRecords int
}

func (p *pass) run(ctx context.Context) error {
	// One page is written while the next is read.
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(1)
	for after := ""; ; {
		ids, err := p.changedIDs(ctx, after)
		if err != nil || len(ids) == 0 {
			return cmp.Or(writes.Wait(), err)
		}
		after = ids[len(ids)-1]
		ids, records, err := p.readJobs(ctx, ids)
		if err != nil {
			return cmp.Or(writes.Wait(), err)
		}
		runs, steps := Merge(p.cluster, records)
		writes.Go(func() error { return p.replace(ctx, ids, runs, steps) })
	}
}

// changedIDs returns the next page of job ids, in order. After a removal, the ids of existing runs
// count too, since their records may be gone.
func (p *pass) changedIDs(ctx context.Context, after string) ([]string, error) {
	const page = " AND cluster = @cluster AND job_id > @after ORDER BY cluster, job_id LIMIT @limit"
	query := "SELECT job_id FROM stored_job_records WHERE batch IN @batches" + page
	if p.everything {
		query = `SELECT job_id FROM ((SELECT job_id FROM stored_job_records WHERE 1` + page + `)
			UNION ALL (SELECT job_id FROM stored_jobs WHERE NOT deleted` + page + `)) ORDER BY job_id LIMIT @limit`
	}
	return store.Select[string](ctx, p.db, "SELECT DISTINCT job_id FROM ("+query+") ORDER BY job_id",
		store.Args{"cluster": p.cluster, "batches": p.batches, "after": after, "limit": p.pageRecords})
}

// readJobs returns the records under these ids and under every id linked to them by a raw id,
// and all those ids.
func (p *pass) readJobs(ctx context.Context, ids []string) ([]string, []*record, error) {
	var records []*record
	known := map[string]bool{}
	for len(ids) > 0 {
		for _, id := range ids {
			known[id] = true
		}
		args := store.Args{"cluster": p.cluster, "ids": ids}
		linked, err := store.Select[string](ctx, p.db, `SELECT DISTINCT job_id FROM stored_job_records
			WHERE cluster = @cluster AND raw_id != '' AND if(raw_id = '', job_id, raw_id) IN @ids`, args)
		if err != nil {
			return nil, nil, err
		}
		// Merge ignores repeats, which saves the cost of FINAL.
		err = store.Each(ctx, p.db, "SELECT "+store.Columns[record]()+" FROM stored_job_records WHERE cluster = @cluster AND job_id IN @ids",
			args, func(r record) error {
				records = append(records, &r)
				if r.RawID != "" {
					linked = append(linked, r.RawID)
				}
				return nil
			})
		if err != nil {
			return nil, nil, err
		}
		slices.Sort(linked)
		ids = slices.DeleteFunc(slices.Compact(linked), func(id string) bool { return known[id] })
	}
	return slices.Collect(maps.Keys(known)), records, nil
}

// key identifies a run, or with Step a step.
type key struct {
	Cluster string `ch:"cluster"`
	JobID   string `ch:"job_id"`
	RunID   string `ch:"run_id"`
	Step    string `ch:"step"`
}

type storedRun struct {
	schemas.Run
	Version uint64 `ch:"version"`
	Deleted uint8  `ch:"deleted"`
}

type storedStep struct {
	schemas.JobStep
	Version uint64 `ch:"version"`
	Deleted uint8  `ch:"deleted"`
}

// replace makes these the only runs and steps under the ids. New rows and tombstones go in one
// insert, so that a reader never sees both a pending run and the run that it became. Steps go
// first, since a changed run is what tells readers to look.
func (p *pass) replace(ctx context.Context, ids []string, runs []schemas.Run, steps []schemas.JobStep) error {
	stale, err := p.existing(ctx, "SELECT cluster, job_id, run_id, step FROM stored_job_steps", ids)
	if err != nil {
		return err
	}
	stepRows := make([]storedStep, len(steps))
	for i, step := range steps {
		stepRows[i] = storedStep{JobStep: step, Version: p.version}
		delete(stale, key{p.cluster, step.JobID, step.RunID, step.Step})
	}
	for k := range stale {
		stepRows = append(stepRows, storedStep{schemas.JobStep{Cluster: k.Cluster, JobID: k.JobID, RunID: k.RunID, Step: k.Step}, p.version, 1})
	}
	if err := store.Insert(ctx, p.db, "stored_job_steps", stepRows); err != nil {
		return err
	}

	if stale, err = p.existing(ctx, "SELECT cluster, job_id, run_id FROM stored_jobs", ids); err != nil {
		return err
	}
	runRows := make([]storedRun, len(runs))
	for i, run := range runs {
		runRows[i] = storedRun{Run: run, Version: p.version}
		delete(stale, key{Cluster: p.cluster, JobID: run.JobID, RunID: run.RunID})
	}
	for k := range stale {
		gone := schemas.Run{Cluster: k.Cluster, JobFacts: schemas.JobFacts{JobID: k.JobID}, RunID: k.RunID, LastSeen: time.Unix(0, 0)}
		runRows = append(runRows, storedRun{gone, p.version, 1})
	}
	return store.Insert(ctx, p.db, "stored_jobs", runRows)
}

func (p *pass) existing(ctx context.Context, selectKeys string, ids []string) (map[key]bool, error) {
	keys := map[key]bool{}
	return keys, store.Each(ctx, p.db, selectKeys+" FINAL WHERE cluster = @cluster AND job_id IN @ids",
		store.Args{"cluster": p.cluster, "ids": ids}, func(k key) error {
			keys[k] = true
			return nil
		})
}
