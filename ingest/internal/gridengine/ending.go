package gridengine

import (
	"fmt"
	"strings"

	"github.com/inquest-hpc/inquest/ingest/internal/jobfield"
	"github.com/inquest-hpc/inquest/schemas"
)

// Values of the failed field, which is about Grid Engine's handling and not the job's own exit.
const (
	migrating     = 24
	rescheduling  = 25
	limitEnforced = 37
	killed        = 100
)

var failures = map[int32]string{
	1: "before the job", 8: "in the prolog", 10: "starting the parallel environment", 11: "before the job",
	15: "in the epilog", 19: "before the exit status was written", migrating: "migrating", rescheduling: "rescheduling",
	26: "opening an output file", 27: "finding the shell", 28: "changing to the working directory",
	limitEnforced: "a time or memory limit was enforced", killed: "killed by a signal",
}

// shellSignalBase is added to the number of the signal that killed a job.
const shellSignalBase = 128

func (r *record) readEnding(memoryLimit *uint64) {
	failure := jobfield.Value(r.fields.Code("the failed code", r.text(failed)))
	status := r.fields.Code("the exit status", r.text(exitStatus))
	if !r.NeverRan {
		r.ExitCode = status
	}
	if failure == 0 && !r.NeverRan {
		r.State = jobfield.ExitState(jobfield.Value(status))
		return
	}
	r.StateReason = strings.TrimSuffix(fmt.Sprintf("failed %d: %s", failure, failures[failure]), ": ")
	if signal := jobfield.Value(r.ExitCode) - shellSignalBase; signal > 0 && signal <= 64 {
		r.Signal = &signal
	}
	peak := jobfield.Value(r.fields.Number("maxvmem", r.text(peakVirtual)))
	switch {
	case failure == migrating || failure == rescheduling:
		r.State = schemas.StateRequeued
	case r.text(deletedBy) != "":
		r.State = schemas.StateCancelled
		r.EndedBy, _, _ = strings.Cut(r.text(deletedBy), "@")
	case r.TimeLimit != nil && r.Start != nil && r.End != nil && r.End.Sub(*r.Start).Seconds() >= float64(*r.TimeLimit):
		r.State = schemas.StateTimeout
	case jobfield.Value(memoryLimit) > 0 && peak >= float64(*memoryLimit):
		r.State = schemas.StateOutOfMemory
	case failure == limitEnforced && memoryLimit == nil:
		r.State = schemas.StateTimeout
	default:
		r.State = schemas.StateFailed
	}
}
