// Package sacct reads the delimited output of sacct and squeue.
package sacct

import (
	"github.com/inquest-hpc/inquest/ingest/internal/slurm"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/wire"
)

// Parse reads a chunk of jobs and steps.
func Parse(chunk *wire.Chunk, rows *schemas.Rows) error {
	return slurm.ParseTable(chunk, rows, (*slurm.Parser).AddJob)
}

// ParseAgain reads a poller's sightings of jobs that have not changed. Each replaces the one before.
func ParseAgain(chunk *wire.Chunk, rows *schemas.Rows) error {
	err := Parse(chunk, rows)
	for i := range rows.Jobs {
		rows.Jobs[i].Line = 0
	}
	return err
}
