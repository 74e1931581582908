// Package daemonlog reads the log files that two daemons keep outside syslog.
package daemonlog

import (
	"strings"

	"github.com/inquest-hpc/inquest/ingest/internal/logline"
	"github.com/inquest-hpc/inquest/schemas"
)

// GPFS reads mmfs.log. The level stays in the message, as it does when GPFS logs through syslog.
var GPFS = logline.Format{Program: "mmfs", Fields: func(lead *schemas.Lead, line *schemas.LogLine) {
	line.Message = lead.Rest
	line.Severity = severities[lead.Rest[:min(len("[E]"), len(lead.Rest))]]
}}

// FabricManager reads NVIDIA's fabricmanager.log.
var FabricManager = logline.Format{Program: "nv-fabricmanager", Fields: func(lead *schemas.Lead, line *schemas.LogLine) {
	level, rest, _ := strings.Cut(lead.Rest, " ")
	line.Severity = severities[level]
	_, line.Message, _ = strings.Cut(rest, "] ")
}}

var severities = map[string]string{
	"[A]": "alert", "[X]": "crit", "[C]": "crit", "[E]": "err", "[W]": "warning", "[N]": "notice", "[I]": "info", "[D]": "debug",
	"[FATAL]": "crit", "[ERROR]": "err", "[WARNING]": "warning", "[INFO]": "info", "[DEBUG]": "debug",
}
