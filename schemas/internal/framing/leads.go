package framing

import (
	"slices"
	"strings"
)

// NoPriority is the Priority of a line that states none.
const NoPriority = -1

// Syslog's names, in the order of their numbers.
var (
	Severities = [8]string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}
	Facilities = [24]string{
		"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp",
		"ntp", "audit", "alert", "clock", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
)

// Lead is the start of a log line, up to and including its time. It is all that a collector
// must understand of a line; the rest is the worker's to read.
type Lead struct {
	When
	// Priority is syslog's: facility times 8, plus severity.
	Priority int
	// Host is set by the formats that name it along with the time.
	Host string
	// RFC5424 says that Rest is laid out as that standard says.
	RFC5424 bool
	// DecimalComma and Bracketed describe a dmesg stamp, for recognition.
	DecimalComma, Bracketed bool
	Rest                    string
}

// LeadFunc reads a line's lead, and reports whether it has one.
type LeadFunc func(line string, lead *Lead) bool

// finish takes the rest of the line, which a space must divide from the stamp.
func (l *Lead) finish(c *cursor) bool {
	ok := !c.bad && (c.rest == "" || c.skip(' ') || c.skip('\t'))
	l.Rest = c.rest
	return ok
}

func (l *Lead) start(c *cursor) {
	*l = Lead{Priority: NoPriority}
	if c.skip('<') {
		l.Priority = c.number(1, 3)
		if c.want('>'); l.Priority >= 8*len(Facilities) {
			c.fail()
		}
	}
}

// PriorityNamed returns the priority of names such as kern and warn, or NoPriority.
func PriorityNamed(facility, severity string) int {
	if severity == "warn" {
		severity = "warning"
	}
	f, s := slices.Index(Facilities[:], facility), slices.Index(Severities[:], severity)
	if f < 0 || s < 0 {
		return NoPriority
	}
	return 8*f + s
}

// syslogLead reads RFC 3164 and 5424, rsyslog's ISO stamps, journalctl's short forms, and
// Thunderbird's lines.
func syslogLead(line string, lead *Lead) bool {
	c := cursor{rest: line}
	lead.start(&c)
	if lead.Priority != NoPriority && strings.HasPrefix(c.rest, "1 ") {
		c.rest, lead.RFC5424 = c.rest[2:], true
		if c.skip('-') {
			return lead.finish(&c)
		}
	}
	afterPriority := c.rest
	switch digits := c.digitsAhead(); {
	case digits == 4:
		c.yearFirst(&lead.When)
	case digits == 9 || digits == 10:
		if !strings.HasPrefix(c.rest[digits:], ".") {
			c.fail()
		}
		lead.Kind, lead.Micros = Instant, c.seconds(9, 10)
	case c.skip('['):
		c.uptime(&lead.When)
	case c.skipWeekday() && c.digitsAhead() == 4:
		c.yearFirst(&lead.When)
		c.zoneName(&lead.When)
	default:
		c.monthFirst(&lead.When, true)
	}
	c.skip(':')
	if lead.finish(&c) {
		return true
	} else if lead.Priority == NoPriority {
		return thunderbirdLead(line, lead)
	}
	// Small devices send a priority and text, with no stamp.
	lead.When, lead.RFC5424, lead.Rest = When{}, false, afterPriority
	return afterPriority != "" && !strings.ContainsAny(afterPriority, "\u00a0\x1b")
}

// zoneName reads the zone after journalctl's short-full stamp, unless that gave an offset.
func (c *cursor) zoneName(when *When) {
	if c.bad || when.Kind != WallClock {
		return
	}
	c.want(' ')
	name, _, _ := strings.Cut(c.rest, " ")
	c.rest = c.rest[len(name):]
	if hours, known := zoneHours[name]; known {
		when.fixZone(60 * hours)
	}
}

// labelledLead reads "label epoch date host", which starts each line of the published logs of
// BlueGene/L and Thunderbird. The label is a researcher's verdict on the line, and is never used.
func labelledLead(c *cursor, lead *Lead) {
	*lead = Lead{Priority: NoPriority}
	if c.digitsAhead() < 9 {
		c.word()
	}
	lead.Kind, lead.Micros = Instant, int64(c.number(9, 10))*1e6
	c.want(' ')
	if date := c.word(); len(date) != len("2005.06.03") || date[4] != '.' {
		c.fail()
	}
	lead.Host = c.word()
}

func thunderbirdLead(line string, lead *Lead) bool {
	c := cursor{rest: line}
	labelledLead(&c, lead)
	c.monthFirst(&When{}, true)
	c.want(' ')
	c.word() // The relay's name for the host.
	lead.Rest = c.rest
	return !c.bad
}

// bglLead takes whole seconds from the epoch, and their fraction from the local time beside it.
func bglLead(line string, lead *Lead) bool {
	const localTime = "2005-06-03-15.42.50.675872"
	c := cursor{rest: line}
	labelledLead(&c, lead)
	local := c.word()
	if len(local) != len(localTime) || local[10] != '-' {
		return thunderbirdLead(line, lead)
	}
	fraction := cursor{rest: local[len(local)-6:]}
	lead.Micros += int64(fraction.number(6, 6))
	c.word() // The location again.
	lead.Rest = c.rest
	return !c.bad && !fraction.bad
}

// dmesgLead reads dmesg with any of its time formats and with or without -x or -r, and the
// records of /dev/kmsg.
func dmesgLead(line string, lead *Lead) bool {
	c := cursor{rest: line}
	lead.start(&c)
	if len(line) > 14 && line[13] == ':' && (line[6] == ':' || line[8] == ':') {
		facility, severity, _ := strings.Cut(line[:13], ":")
		if lead.Priority = PriorityNamed(strings.TrimSpace(facility), strings.TrimSpace(severity)); lead.Priority != NoPriority {
			c.rest = strings.TrimPrefix(line[14:], " ")
		}
	}
	digits := c.digitsAhead()
	switch {
	case digits > 0 && strings.HasPrefix(c.rest[digits:], ","):
		return kmsgLead(&c, lead)
	case digits == 4:
		lead.DecimalComma = len(c.rest) > 19 && c.rest[10] == 'T' && c.rest[19] == ','
		c.yearFirst(&lead.When)
	case !c.skip('['):
		return false
	case c.rest != "" && c.rest[0] >= 'A':
		lead.Bracketed = true
		c.monthFirst(&lead.When, c.skipWeekday())
		c.want(']')
	default:
		c.uptime(&lead.When)
	}
	// CONFIG_PRINTK_CALLER adds the task or CPU, as in [ T1234].
	if c.skip('[') {
		_, c.rest, _ = strings.Cut(c.rest, "]")
	}
	return lead.finish(&c)
}

func kmsgLead(c *cursor, lead *Lead) bool {
	lead.Priority = c.number(1, 4)
	c.want(',')
	c.number(1, 18)
	c.want(',')
	lead.Kind, lead.Micros = SinceBoot, int64(c.number(1, 15))
	c.want(',')
	_, text, found := strings.Cut(c.rest, ";")
	if lead.Rest = text; lead.Priority >= 8*len(Facilities) {
		lead.Priority = 8 + lead.Priority%8 // Only user space can give a facility past syslog's.
	}
	return found && !c.bad
}

// journalLead reads journalctl's JSON, whose Rest is the whole object, and its short forms.
func journalLead(line string, lead *Lead) bool {
	if !strings.HasPrefix(line, "{") {
		return syslogLead(line, lead)
	}
	_, value, _ := strings.Cut(line, `"__REALTIME_TIMESTAMP"`)
	c := cursor{rest: strings.TrimLeft(value, ` :"`)}
	*lead = Lead{When: When{Kind: Instant, Micros: int64(c.number(1, 17))}, Priority: NoPriority, Rest: line}
	return !c.bad
}

// gpfsLead reads mmfs.log: "2024-11-23_01:01:01.193+0800: ", or "Mon Jan  5 10:00:00.123 2015: ".
func gpfsLead(line string, lead *Lead) bool {
	c := cursor{rest: line}
	*lead = Lead{Priority: NoPriority}
	if c.skipWeekday() {
		c.monthFirst(&lead.When, true)
	} else if len(line) > 10 && line[10] == '_' {
		c.yearFirst(&lead.When)
	} else {
		return false
	}
	c.want(':')
	return lead.finish(&c)
}

// fabricManagerLead reads NVIDIA's "[Dec 18 2024 19:09:50] [INFO] [tid 1579] ".
func fabricManagerLead(line string, lead *Lead) bool {
	c := cursor{rest: line}
	*lead = Lead{Priority: NoPriority}
	c.want('[')
	c.monthFirst(&lead.When, true)
	c.want(']')
	return lead.finish(&c) && strings.Contains(lead.Rest, "] [tid ")
}

// SplitHost divides what follows a syslog stamp into its host, if it names one, and the rest.
// A first word that ends in a colon or holds a bracket is a tag.
func SplitHost(text string) (host, rest string) {
	host, rest, found := strings.Cut(strings.TrimLeft(text, " "), " ")
	if !found || host[len(host)-1] == ':' || strings.IndexByte(host, '[') >= 0 {
		return "", text
	}
	return host, rest
}
