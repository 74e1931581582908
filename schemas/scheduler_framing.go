package schemas

import (
	"github.com/inquest-hpc/inquest/schemas/internal/framing"
	"github.com/inquest-hpc/inquest/schemas/wire"
)

// What a scheduler's parser must read exactly as the collector did, for a chunk to stand alone.
type (
	// CondorEvent is the first line of an event in an HTCondor event log.
	CondorEvent = framing.CondorEvent
	// SWFTrace is what an SWF record needs from the lines before it.
	SWFTrace = framing.SWFTrace
	// WorkQueueManager is what a transaction needs from the lines before it.
	WorkQueueManager = framing.WorkQueueManager
)

// PBSStampLayout is the layout of the local time that begins a PBS accounting record.
const PBSStampLayout = framing.PBSStampLayout

// PBSOffset returns the server's offset from UTC, if the record gives it away.
func PBSOffset(record string) (string, bool) { return framing.PBSOffset(record) }

// ReadCondorEvent reads the first line of an event, and reports whether line is one.
func ReadCondorEvent(line string) (CondorEvent, bool) { return framing.ReadCondorEvent(line) }

// IsCondorAttribute reports whether line is one "Name = value" of a job ad.
func IsCondorAttribute(line string) bool { return framing.IsCondorAttribute(line) }

// EndsCondorRecord reports whether line closes an event or a job ad.
func EndsCondorRecord(previous, line string) bool { return framing.EndsCondorRecord(previous, line) }

// ResumeSWFTrace returns the state that a chunk's header carries.
func ResumeSWFTrace(header *wire.Header) *SWFTrace { return framing.ResumeSWFTrace(header) }

// ResumeWorkQueueManager returns the state that a chunk's header carries.
func ResumeWorkQueueManager(header *wire.Header) *WorkQueueManager {
	return framing.ResumeWorkQueueManager(header)
}
