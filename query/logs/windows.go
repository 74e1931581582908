package logs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/derive/bloom"
	"github.com/inquest-hpc/inquest/internal/times"
	"github.com/inquest-hpc/inquest/query/api"
	"github.com/inquest-hpc/inquest/store"
)

// everyLine is what a search wants that cannot end early.
const everyLine = math.MaxInt32

// area is the lines of some nodes in one hour, or of all between two times. The zero time is no bound.
type area struct {
	since, until time.Time
	nodes        *bloom.NodeRange
}

// windows divides a search's time into consecutive parts, and leaves out of each what cannot match.
type windows struct {
	oldestFirst bool
	areas       []area
	// edge is how far areas have been decided.
	edge time.Time
}

// readTo takes in everything up to a time, or to the end for the zero time.
func (w *windows) readTo(edge time.Time) {
	if next := (area{since: edge, until: w.edge}); edge.IsZero() || !edge.Equal(w.edge) {
		if w.oldestFirst {
			next = area{since: w.edge, until: edge}
		}
		w.areas = append(w.areas, next)
	}
	w.edge = edge
}

// take returns the condition for the areas so far, with a copy of args that binds it too.
func (w *windows) take(args store.Args) (string, store.Args) {
	args = maps.Clone(args)
	first, last := w.areas[0], w.areas[len(w.areas)-1]
	if !w.oldestFirst {
		first, last = last, first
	}
	condition := area{since: first.since, until: last.until}.condition(args)
	if len(w.areas) > 1 || first.nodes != nil {
		either := make([]string, len(w.areas))
		for i, a := range w.areas {
			either[i] = a.condition(args)
		}
		// The areas only choose what is read. Testing each row against them would cost more than the search.
		condition += " AND indexHint(" + strings.Join(either, " OR ") + ")"
	}
	w.areas = nil
	return condition, args
}

// condition adds what it binds to args.
func (a area) condition(args store.Args) string {
	bind := func(value string) string {
		name := fmt.Sprint("area", len(args))
		args[name] = value
		return "@" + name
	}
	stamp := func(t time.Time) string { return bind(t.UTC().Format("2006-01-02 15:04:05.000000")) }
	if a.nodes != nil {
		// One comparison with the sort key's own column is planned sooner than two with ts.
		hour := bind(a.since.UTC().Format(time.DateTime))
		return "toStartOfHour(ts) = " + hour + " AND node BETWEEN " + bind(a.nodes.First) + " AND " + bind(a.nodes.Last)
	}
	var all []string
	if !a.since.IsZero() {
		all = append(all, "ts >= "+stamp(a.since))
	}
	if !a.until.IsZero() {
		// The sort key has only the hour, so "before the next hour" would have that one read too.
		all = append(all, "ts <= "+stamp(a.until.Add(-time.Microsecond)))
	}
	return cmp.Or(strings.Join(all, " AND "), "true")
}

// likelyFinds guesses how many lines a search will find in an hour. A wrong guess costs only time.
func likelyFinds(hour bloom.Hour) int {
	const linesPerFind, uncountedLines = 64, 8192
	switch {
	case !hour.Whole:
		return len(hour.Nodes)
	case hour.Lines == 0:
		return uncountedLines / linesPerFind
	}
	return int(hour.Lines/linesPerFind) + 1
}

// eachWindow has read try conditions that together hold once for each line that may fit a request, in the
// request's order of time, until it wants no more. The first is meant to find the wanted number of lines.
// Args are those of the request's own condition.
func eachWindow(
	ctx context.Context, db *store.DB, request api.LogsRequest, args store.Args, wanted int,
	read func(window string, args store.Args) (more bool, err error),
) (err error) {
	const mostAreas, growth = 128, 8
	search := bloom.Search{Cluster: request.Cluster, Period: periodOf(request, args), Texts: request.Words, OldestFirst: request.OldestFirst()}
	if request.Text != "" {
		search.Texts = append(slices.Clip(search.Texts), request.Text)
	}
	// Few nodes have few lines, and many take long to name.
	if request.Nodes != "" || request.Job != "" || !request.ArrivedSince.IsZero() {
		wanted = everyLine
	}
	w, more, likely := windows{oldestFirst: search.OldestFirst}, true, 0
	if len(search.Texts) > 0 && request.ArrivedSince.IsZero() || wanted < everyLine {
		err = search.Hours(ctx, db, func(hour bloom.Hour) (_ bool, err error) {
			far := w.add(hour)
			if likely += likelyFinds(hour); likely >= wanted || len(w.areas) >= mostAreas {
				w.readTo(far)
				likely, wanted = 0, min(wanted*growth, everyLine)
				more, err = read(w.take(args))
			}
			return more, err
		})
	}
	if err != nil || !more {
		return err
	}
	w.readTo(time.Time{})
	_, err = read(w.take(args))
	return err
}

// add takes in the next hour, and returns its end that lies further on.
func (w *windows) add(hour bloom.Hour) (far time.Time) {
	end := hour.Start.Add(time.Hour)
	near, far := end, hour.Start
	if w.oldestFirst {
		near, far = far, near
	}
	if !hour.Whole {
		w.readTo(near)
		for _, nodes := range hour.Nodes {
			w.areas = append(w.areas, area{hour.Start, end, &nodes})
		}
		w.edge = far
	}
	return far
}

// periodOf narrows a request's period to its places, which condition has bound.
func periodOf(request api.LogsRequest, args store.Args) (period times.Period) {
	period.Since, period.Until = request.Period()
	if after, bound := args["after"].(time.Time); bound {
		period.Since = times.Later(period.Since, after)
	}
	if before, bound := args["before"].(time.Time); bound {
		period.Until = times.Earlier(period.Until, before)
	}
	return period
}
