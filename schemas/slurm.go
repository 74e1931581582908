package schemas

import (
	"iter"
	"unsafe"

	"github.com/inquest-hpc/inquest/schemas/internal/framing"
	"github.com/inquest-hpc/inquest/schemas/wire"
)

// The framing of Slurm's delimited output, which collectors and workers must read alike.
type (
	// SlurmTable is the columns of sacct, squeue or sinfo.
	SlurmTable = framing.SlurmTable
	// SlurmRow is one record of a SlurmTable.
	SlurmRow = framing.SlurmRow
)

// SacctColumns is all that Inquest reads from sacct, as its --format takes it.
const SacctColumns = framing.SacctColumns

// SlurmRows yields a chunk's records, each with the number of its first line in the stream.
// The strings share the payload's memory.
func SlurmRows(chunk *wire.Chunk) iter.Seq2[uint64, *SlurmRow] {
	return func(yield func(uint64, *SlurmRow) bool) {
		for row := range framing.SlurmRows(chunk.Preamble, unsafe.String(unsafe.SliceData(chunk.Payload), len(chunk.Payload))) {
			if !yield(chunk.Offset+uint64(row.Line)+1, row) {
				return
			}
		}
	}
}

// SlurmName spells the name of a column or key in lower case, with no underscores and no width.
func SlurmName(name string) string { return framing.SlurmName(name) }

// IsSlurmChatter reports whether a line is blank, or is a prompt or note that was saved with a Slurm tool's output.
func IsSlurmChatter(line string) bool { return framing.IsSlurmChatter(line) }

// StartsJobcompRecord reports whether text opens a record of jobcomp/filetxt.
func StartsJobcompRecord(text string) bool { return framing.JobcompRecord.MatchString(text) }

// StartsScontrolRecord reports whether a line opens a job or node in the output of scontrol show.
func StartsScontrolRecord(line string) bool { return framing.ScontrolRecord.MatchString(line) }
