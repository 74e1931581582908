package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/inquest-hpc/inquest/schemas"
)

const streamsTable = "stored_streams"

// Streams returns how each of a cluster's streams with one of these heads was first read.
func (db *DB) Streams(ctx context.Context, cluster string, heads []uint64) ([]schemas.Stream, error) {
	return Select[schemas.Stream](ctx, db,
		"SELECT "+Columns[schemas.Stream]()+" FROM stored_streams FINAL WHERE cluster = @cluster AND has(@heads, head) ORDER BY version",
		Args{"cluster": cluster, "heads": heads})
}

// PinStreams records how import reads these streams, over any earlier record.
func (db *DB) PinStreams(ctx context.Context, streams []schemas.Stream) error {
	streams = slices.Clone(streams)
	for i := range streams {
		streams[i].Version = newBatchID()
	}
	return Insert(ctx, db, streamsTable, streams)
}

// Forget removes every row that came from these streams. Their pins go last, so that an
// interrupted call cannot leave rows whose reading is unknown.
func (db *DB) Forget(ctx context.Context, cluster string, streams []uint64) error {
	tables, err := db.storedTables(ctx)
	if err != nil {
		return err
	}
	remove := func(table string) error {
		args := Args{"cluster": cluster, "streams": streams}
		if err := db.Exec(ctx, "DELETE FROM "+table+" WHERE cluster = @cluster AND has(@streams, stream)", args); err != nil {
			return fmt.Errorf("removing rows from %s: %w", table, err)
		}
		return nil
	}
	for _, table := range tables {
		if table.Name != streamsTable && slices.Contains(table.Columns, "stream") {
			if err := remove(table.Name); err != nil {
				return err
			}
		}
	}
	if err := db.recordRemoval(ctx, cluster); err != nil {
		return err
	}
	return remove(streamsTable)
}

func (db *DB) recordRemoval(ctx context.Context, cluster string) error {
	var changes []schemas.Change
	for _, kind := range []schemas.ChangeKind{schemas.ChangedLogs, schemas.ChangedEvents, schemas.ChangedJobs, schemas.ChangedMetrics} {
		changes = append(changes, schemas.Change{
			Batch: newBatchID(), Cluster: cluster, Kind: kind, Everything: true,
			Since: time.Unix(0, 0), Until: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
		})
	}
	return Insert(ctx, db, changesTable, changes)
}

// ForgetPartialLine removes the reading of a line that has since been stored whole. Its key alone
// does not: a line cut inside its header was given another time or node.
func (db *DB) ForgetPartialLine(ctx context.Context, cluster string, stream, line uint64) error {
	return db.Exec(ctx, "DELETE FROM stored_logs WHERE cluster = @cluster AND stream = @stream AND line = @line AND partial",
		Args{"cluster": cluster, "stream": stream, "line": line})
}
