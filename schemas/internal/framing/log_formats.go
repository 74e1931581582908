package framing

import (
	"slices"
	"strings"
)

func logFormats() []Format {
	return []Format{
		logFormat("bgl", bglLead, judgeBGL),
		logFormat("gpfs", gpfsLead, namesNoHost),
		logFormat("fabricmanager", fabricManagerLead, namesNoHost),
		logFormat("syslog", syslogLead, judgeSyslog),
		logFormat("dmesg", dmesgLead, judgeDmesg),
		logFormat("journal", journalLead, judgeJournal),
	}
}

// logFormat builds a format of one record a line. Judge weighs the leads found in a file's first
// lines: its score is scaled by the share of lines that have one.
func logFormat(name string, read LeadFunc, judge func([]Lead) Match) Format {
	read = alsoAsCopied(read)
	return Format{
		Name: name, Kind: Logs, Lead: read, Advance: advanceLog(read),
		Recognise: func(lines []string) Match {
			leads, text := leadsOf(lines, read)
			match := judge(leads)
			// Traces and wrapped messages leave many lines bare, but one stamp in prose is no log.
			if share := float64(len(leads)) / float64(max(1, text)); share >= 0.2 {
				match.Score *= 0.4 + 0.4*share
			} else {
				match.Score = 0
			}
			match.CountsFromBoot = shareOf(leads, func(l Lead) bool { return l.Kind == SinceBoot }) > 0.5
			if len(leads) == 0 {
				match.Warning = "no line states a time, so all were given the file's modification time"
			}
			return match
		},
		FirstStamp: func(lines []string) (Stamp, bool) {
			leads, _ := leadsOf(lines, read)
			i := slices.IndexFunc(leads, func(l Lead) bool { return l.Kind == WallClock || l.Kind == Instant })
			if i < 0 || leads[i].Kind != WallClock {
				return Stamp{}, false
			}
			return leads[i].Stamp, true
		},
	}
}

// leadsOf also counts the lines that could have had one: those neither blank nor indented.
func leadsOf(lines []string, read LeadFunc) (leads []Lead, text int) {
	var lead Lead
	for _, line := range lines {
		if read(line, &lead) {
			leads = append(leads, lead)
		} else if line == "" || line[0] == ' ' || line[0] == '\t' {
			continue
		}
		text++
	}
	return leads, text
}

func shareOf(leads []Lead, fits func(Lead) bool) float64 {
	n := 0
	for _, lead := range leads {
		if fits(lead) {
			n++
		}
	}
	return float64(n) / float64(max(1, len(leads)))
}

func namesNoHost([]Lead) Match { return Match{Score: 0.9, NamesNoHost: true} }

// judgeDmesg knows dmesg's ISO stamps by the comma before their fraction, which syslog never has.
func judgeDmesg(leads []Lead) Match {
	match := namesNoHost(leads)
	if shareOf(leads, func(l Lead) bool { return l.DecimalComma }) > 0.5 {
		match.Score = 1.1
	} else if shareOf(leads, func(l Lead) bool { return l.Kind == Instant || l.Kind == WallClock && !l.Bracketed }) > 0.5 {
		match.Score = 0.1
	}
	return match
}

func judgeBGL(leads []Lead) Match {
	return Match{Score: shareOf(leads, func(l Lead) bool { return strings.HasPrefix(l.Rest, "RAS ") || strings.HasPrefix(l.Rest, "NULL ") }) * 1.2}
}

func judgeJournal(leads []Lead) Match {
	if json := shareOf(leads, func(l Lead) bool { return strings.HasPrefix(l.Rest, "{") && l.Kind == Instant }); json > 0.5 {
		return Match{Score: 1.1}
	}
	match := judgeSyslog(leads)
	match.Score /= 2 // The short forms are syslog.
	return match
}

// judgeSyslog must tell syslog from dmesg, whose ISO and uptime stamps look the same. Syslog has a
// host and then a tag; kernel lines such as "usb 1-1: reset" only seem to.
func judgeSyslog(leads []Lead) Match {
	hosted := shareOf(leads, func(l Lead) bool {
		host, _ := SplitHost(l.Rest)
		return l.Host != "" || host != "" && host != "-"
	})
	tagged := shareOf(leads, func(l Lead) bool {
		_, rest := SplitHost(l.Rest)
		tag, _, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
		return l.Host != "" || l.RFC5424 || isSyslogTag(tag)
	})
	onlySyslog := shareOf(leads, func(l Lead) bool { return l.Host != "" || l.RFC5424 || l.Kind == WallClock && l.Stamp.Year == 0 })
	fromBoot := shareOf(leads, func(l Lead) bool { return l.Kind == SinceBoot })
	match := Match{NamesNoHost: hosted < 0.5}
	switch {
	case fromBoot > 0.5 && (hosted < 0.95 || tagged < 0.9):
	case onlySyslog > 0.5 || hosted > 0.8 && tagged > 0.6:
		match.Score = 1
	default:
		match.Score = 0.5
	}
	return match
}

// isSyslogTag accepts "cron:" and "sshd[12]:", but not a device's address such as "0000:3b:00.0:".
func isSyslogTag(word string) bool {
	return len(word) > 1 && strings.IndexByte(word, ':') == len(word)-1 && word[0]-'0' > 9
}
