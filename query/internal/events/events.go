// Package events finds fault reports.
package events

import (
	"context"
	"slices"

	"github.com/inquest-hpc/inquest/internal/api"
	"github.com/inquest-hpc/inquest/query/internal/env"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

var severities = []schemas.Severity{schemas.SeverityInfo, schemas.SeverityWarning, schemas.SeverityError, schemas.SeverityFatal}

// Find returns the newest events that fit the request, oldest first.
func Find(ctx context.Context, e *env.Env, request api.EventsRequest) ([]schemas.Event, error) {
	where, args, err := e.Selected(ctx, request.Selection)
	if err != nil {
		return nil, err
	}
	if request.Type != "" {
		where += " AND (type = @type OR startsWith(type, @type || '.'))"
		args["type"] = request.Type
	}
	if least := slices.Index(severities, request.Severity); least > 0 {
		where += " AND severity IN @severities"
		args["severities"] = severities[least:]
	}
	if request.Blame != "" {
		where += " AND blame = @blame"
		args["blame"] = request.Blame
	}
	events, err := store.Select[schemas.Event](ctx, e.DB, "SELECT "+store.Columns[schemas.Event]()+" FROM ras_events WHERE "+where+
		" ORDER BY ts DESC, stream DESC, line DESC LIMIT @limit", args)
	slices.Reverse(events)
	return events, err
}
