// Package bgl reads BlueGene/L's RAS log, as published with Thunderbird's syslog.
package bgl

import (
	"strings"

	"github.com/inquest-hpc/inquest/ingest/internal/logline"
	"github.com/inquest-hpc/inquest/ingest/internal/syslog"
	"github.com/inquest-hpc/inquest/schemas"
)

// Format stores the location as node, the component as program, and BlueGene's own level as severity.
var Format = logline.Format{Fields: fields}

var levels = map[string]string{
	"INFO": "info", "WARNING": "warning", "ERROR": "error", "SEVERE": "severe", "FATAL": "fatal", "FAILURE": "failure",
}

func fields(lead *schemas.Lead, line *schemas.LogLine) {
	kind, rest, _ := strings.Cut(lead.Rest, " ")
	component, rest, _ := strings.Cut(rest, " ")
	level, message, _ := strings.Cut(rest, " ")
	if line.Severity = levels[level]; line.Severity == "" {
		syslog.SplitTag(lead.Rest, line)
		return
	}
	line.Facility, line.Program, line.Message = kind, component, strings.TrimLeft(message, " ")
}
