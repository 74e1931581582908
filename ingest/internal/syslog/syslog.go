// Package syslog reads syslog as it is found on disk and on the wire.
package syslog

import (
	"strconv"
	"strings"

	"github.com/inquest-hpc/inquest/ingest/internal/logline"
	"github.com/inquest-hpc/inquest/schemas"
)

// Format reads RFC 3164 and 5424, rsyslog's ISO stamps, journalctl's short forms and Thunderbird's logs.
var Format = logline.Format{Fields: Fields}

// Fields reads the host, tag and message that follow a syslog stamp.
func Fields(lead *schemas.Lead, line *schemas.LogLine) {
	if lead.RFC5424 {
		read5424(lead.Rest, line)
		return
	}
	rest := lead.Rest
	// After a bare priority, the first word is as likely prose as a host.
	if line.Node == "" && lead.HasStamp() {
		line.Node, rest = schemas.SplitHost(rest)
		// syslog-ng writes "source@host" and "host/relay".
		if at := strings.IndexByte(line.Node, '@'); at >= 0 {
			line.Node = line.Node[at+1:]
		}
		line.Node, _, _ = strings.Cut(line.Node, "/")
	}
	SplitTag(rest, line)
}

// SplitTag reads "program[pid]: message". Text with no tag is all message.
func SplitTag(text string, line *schemas.LogLine) {
	text = strings.TrimLeft(text, " ")
	if splitTagAt(text, 0, line) {
		return
	}
	first, second, _ := strings.Cut(text, " ")
	// BusyBox puts the priority's names before the tag.
	if facility, severity, dotted := strings.Cut(first, "."); dotted {
		if priority := schemas.PriorityNamed(facility, severity); priority != schemas.NoPriority {
			line.SetPriority(priority)
			text = second
			if !splitTagAt(text, 0, line) {
				line.Message = text
			}
			return
		}
	}
	// A tag may have a second word if that is a version ("syslogd 1.4.1:") or ends in a pid.
	word, _, _ := strings.Cut(second, " ")
	isVersion := word != "" && strings.Trim(word, "0123456789.") == ":" && strings.Contains(word, ".")
	if !isVersion && !strings.HasSuffix(word, "]:") || !splitTagAt(text, len(first)+1, line) {
		line.Message = text
	}
}

// splitTagAt looks for the end of a tag in the word that starts at from.
func splitTagAt(text string, from int, line *schemas.LogLine) bool {
	const longestTag = 96
	end := from
	for end < len(text) && text[end] != ':' && text[end] != '[' && text[end] != ' ' {
		end++
	}
	if end == 0 || end == len(text) || end > longestTag {
		return false
	}
	program, rest, pid := text[:end], text[end:], uint32(0)
	if rest[0] == '[' {
		closing := strings.IndexAny(rest, "] ")
		if closing < 0 || rest[closing] != ']' {
			return false
		}
		if pid = parsePID(rest[1:closing]); pid == 0 && closing > 1 && rest[1:closing] != "0" {
			program = text[:end+closing+1]
		}
		rest = rest[closing+1:]
	}
	rest, colon := strings.CutPrefix(rest, ":")
	if !colon && pid == 0 || strings.HasPrefix(rest, "//") {
		return false
	}
	line.Program, line.PID, line.Message = program, pid, strings.TrimLeft(rest, " ")
	return true
}

func parsePID(text string) uint32 {
	if text == "" || text[0]-'0' > 9 {
		return 0 // Spares the error that ParseUint would allocate.
	}
	pid, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0
	}
	return uint32(pid)
}
