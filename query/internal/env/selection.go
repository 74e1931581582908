package env

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/internal/api"
	"github.com/inquest-hpc/inquest/store"
)

// Selected returns the condition for a selection on a table that also has a message column.
// Besides what Where binds, it binds limit.
func (e *Env) Selected(ctx context.Context, selection api.Selection) (string, store.Args, error) {
	where, args, err := e.Where(selection.Filter)
	if err != nil {
		return "", nil, err
	}
	args["limit"] = selection.Limit
	if selection.Text != "" {
		where += " AND positionCaseInsensitiveUTF8(message, @text) > 0"
		args["text"] = selection.Text
	}
	if selection.Job != "" {
		windows, err := e.jobWindows(ctx, selection.Job, args)
		if err != nil {
			return "", nil, err
		}
		where += " AND (" + windows + ")"
	}
	return where, args, nil
}

type runWindow struct {
	Start *time.Time `ch:"start"`
	End   *time.Time `ch:"window_end"`
	Nodes []string   `ch:"nodes"`
}

// jobWindows returns the condition for a job's nodes during its runs, adding what it binds to args.
func (e *Env) jobWindows(ctx context.Context, id string, args store.Args) (string, error) {
	const mostRuns = 1000
	// A run that was running a short while ago is taken to be running still, so that it can be followed.
	runs, err := store.Select[runWindow](ctx, e.DB, `
		SELECT start, nodes, if(end IS NULL AND last_seen > now() - INTERVAL 1 HOUR, NULL, last_seen) AS window_end
		FROM jobs WHERE cluster = @cluster AND (job_id = @id OR raw_id = @id OR parent_id = @id) LIMIT @most + 1`,
		store.Args{"cluster": args["cluster"], "id": id, "most": mostRuns})
	switch {
	case err != nil:
		return "", err
	case len(runs) == 0:
		return "", api.NotFound("no job %s in cluster %s", id, args["cluster"])
	case len(runs) > mostRuns:
		return "", api.Invalid("job %s has more than %d runs: ask for one of its tasks", id, mostRuns)
	}
	windows := []string{"false"}
	for i, run := range runs {
		if run.Start == nil || len(run.Nodes) == 0 {
			continue
		}
		name := fmt.Sprintf("run%d", i)
		scope := e.Site.Topology.Scope(run.Nodes)
		args[name+"_start"], args[name+"_names"], args[name+"_within"] = *run.Start, scope.Names, scope.Within
		window := "ts >= @" + name + "_start AND " + strings.ReplaceAll(scope.Condition("node"), "@scope_", "@"+name+"_")
		if run.End != nil {
			// Schedulers cut times to the second.
			args[name+"_end"] = run.End.Add(time.Second)
			window += " AND ts < @" + name + "_end"
		}
		windows = append(windows, "("+window+")")
	}
	return strings.Join(windows, " OR "), nil
}
