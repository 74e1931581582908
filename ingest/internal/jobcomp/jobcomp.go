// Package jobcomp reads the file that Slurm's jobcomp/filetxt plugin writes.
package jobcomp

import (
	"errors"
	"strings"

	"github.com/inquest-hpc/inquest/ingest/internal/slurm"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/wire"
)

// Parse reads a chunk of finished runs, one a line.
func Parse(chunk *wire.Chunk, rows *schemas.Rows) error {
	p, err := slurm.NewParser(chunk, rows)
	if err != nil {
		return err
	}
	for line, text := range schemas.Lines(chunk) {
		if schemas.IsSlurmChatter(text) {
			continue
		}
		var f slurm.Fields
		f.ReadPairs(text, false)
		if f[slurm.JobID] == "" || f[slurm.State] == "" || f[slurm.End] == "" {
			rows.Reject(line, text, errors.New("not a whole jobcomp record: it needs JobId, JobState and EndTime"))
			continue
		}
		// A requeued run is written after the job has been made pending again.
		if strings.EqualFold(f[slurm.State], "PENDING") {
			f[slurm.State] = "REQUEUED"
		}
		p.AddJob(line, text, &f)
	}
	return nil
}
