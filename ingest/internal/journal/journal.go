// Package journal reads journalctl's output: JSON, and the short forms, which are syslog.
package journal

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/inquest-hpc/inquest/ingest/internal/logline"
	"github.com/inquest-hpc/inquest/ingest/internal/syslog"
	"github.com/inquest-hpc/inquest/schemas"
)

// Format reads one entry a line. Only JSON says how an entry reached journald, so only it can
// vouch for a kernel line.
var Format = logline.Format{Fields: fields}

// entry's fields that start with an underscore are journald's own; a sender cannot set them.
type entry struct {
	Message    value `json:"MESSAGE"`
	Identifier value `json:"SYSLOG_IDENTIFIER"`
	Priority   value `json:"PRIORITY"`
	Facility   value `json:"SYSLOG_FACILITY"`
	SyslogPID  value `json:"SYSLOG_PID"`
	PID        value `json:"_PID"`
	Command    value `json:"_COMM"`
	Host       value `json:"_HOSTNAME"`
	Transport  value `json:"_TRANSPORT"`
}

// value is a string, an array of bytes if it is not printable, or an array of either if the field
// was repeated, of which the first counts.
type value string

func (v *value) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, (*string)(v))
	}
	var raw []byte
	if json.Unmarshal(text, &raw) == nil {
		*v = value(strings.ToValidUTF8(string(raw), "\uFFFD"))
		return nil
	}
	var repeated []json.RawMessage
	if err := json.Unmarshal(text, &repeated); err != nil || strings.HasPrefix(string(repeated[0]), "[[") {
		return err
	}
	return v.UnmarshalJSON(repeated[0])
}

func fields(lead *schemas.Lead, line *schemas.LogLine) {
	if !strings.HasPrefix(lead.Rest, "{") {
		syslog.Fields(lead, line)
		return
	}
	var e entry
	if json.Unmarshal([]byte(lead.Rest), &e) != nil {
		line.Message = lead.Rest
		return
	}
	line.Node, line.Program, line.Message = string(e.Host), string(cmp.Or(e.Identifier, e.Command)), string(e.Message)
	pid, _ := strconv.ParseUint(string(cmp.Or(e.PID, e.SyslogPID)), 10, 32)
	line.PID = uint32(pid)
	if severity, err := strconv.ParseUint(string(e.Priority), 10, 3); err == nil {
		facility, err := strconv.ParseUint(string(e.Facility), 10, 5)
		if line.SetPriority(int(8*facility + severity)); err != nil {
			line.Facility = ""
		}
	}
	// User space can write to /dev/kmsg, but not with facility 0.
	line.Vouched = e.Transport == "kernel" && (e.Facility == "" || e.Facility == "0")
	if line.Vouched {
		line.Program = schemas.KernelProgram
	} else if e.Transport != "" && line.Program == schemas.KernelProgram {
		line.Program = "kernel(" + string(cmp.Or(e.Command, "forged")) + ")"
	}
}
