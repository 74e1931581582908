// Package dmesg reads the kernel's ring buffer, as dmesg and /dev/kmsg give it.
package dmesg

import (
	"github.com/inquest-hpc/inquest/ingest/internal/logline"
	"github.com/inquest-hpc/inquest/ingest/internal/syslog"
	"github.com/inquest-hpc/inquest/schemas"
)

// Format takes every line for the kernel's, unless its facility shows that user space wrote it.
var Format = logline.Format{Fields: fields, Program: schemas.KernelProgram}

func fields(lead *schemas.Lead, line *schemas.LogLine) {
	if line.Facility == "" || line.Facility == "kern" {
		line.Message = lead.Rest
		return
	}
	line.Program, line.Vouched = "", false
	if syslog.SplitTag(lead.Rest, line); line.Program == schemas.KernelProgram {
		line.Program, line.PID, line.Message = "", 0, lead.Rest
	}
}
