package framing

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/schemas/wire"
)

// ReadSlurmLog splits a line of a Slurm daemon's log and moves the clock to its stamp. It reads each
// LogTimeFormat that states a year.
func ReadSlurmLog(clock *Clock, line string) (micros int64, message string, ok bool) {
	stamp, message, ok := strings.Cut(line, "]")
	if !ok || len(stamp) < len("[2006-01-02T15:04:05") || stamp[0] != '[' {
		return 0, "", false
	}
	stamp, message = stamp[1:], strings.TrimPrefix(message, " ")
	if t, err := time.Parse("2006-01-02T15:04:05", stamp); err == nil {
		return clock.Micros(Stamp{
			Year: t.Year(), Month: int(t.Month()), Day: t.Day(), Hour: t.Hour(), Minute: t.Minute(),
			Micros: int64(t.Second())*1e6 + int64(t.Nanosecond()/1e3),
		}), message, true
	}
	t, err := time.Parse(time.RFC3339, stamp)
	if err == nil {
		clock.Set(t.UnixMicro())
	}
	return t.UnixMicro(), message, err == nil
}

func advanceSlurmLog(header *wire.Header, payload []byte) {
	clock, _ := NewClock(header) // The worker reports a bad zone.
	for line := range strings.Lines(string(payload)) {
		if micros, _, ok := ReadSlurmLog(&clock, line); ok {
			header.Anchor = time.UnixMicro(micros).UTC()
		}
	}
}

var (
	slurmLogStamp = regexp.MustCompile(`^\[\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[\d.:+Z-]*\] `)
	slurmctldSign = regexp.MustCompile(`slurmctld version|_slurm_rpc_|sched(/backfill)?: |backfill: |_?job_complete: |Job[Ii]d[= ]\d|Running as primary|update_node: |Nodes? \S+ (not|now) responding|Recovered |drain_nodes`)
	slurmdSign    = regexp.MustCompile(`slurmd version|slurmd started|\] \[\d+\.\w+\] |Launching batch job|launch task |task/affinity: `)
)

func recogniseSlurmctld(lines []string) Match {
	share := shareOfLines(lines, slurmLogStamp.MatchString)
	if share < 0.5 || !slices.ContainsFunc(lines, slurmctldSign.MatchString) {
		return Match{Score: share * 0.3}
	}
	return Match{Score: 0.9}
}

func recogniseSlurmd(lines []string) Match {
	if shareOfLines(lines, slurmLogStamp.MatchString) < 0.5 || !slices.ContainsFunc(lines, slurmdSign.MatchString) {
		return Match{NamesNoHost: true}
	}
	return Match{Score: 0.92, NamesNoHost: true}
}
