package ingest

import (
	"context"

	"github.com/inquest-hpc/inquest/ingest/internal/replay"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

type (
	// ReplayOptions say which stored lines to classify again.
	ReplayOptions = replay.Options
	// ReplayResult is how the events found differ from the stored ones.
	ReplayResult = replay.Result
)

// Replay runs the site's catalogue over stored lines. Events whose lines have expired are left alone.
func Replay(ctx context.Context, db *store.DB, site *schemas.Site, options ReplayOptions) (ReplayResult, error) {
	return replay.Run(ctx, db, site, options)
}
