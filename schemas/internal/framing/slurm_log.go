package framing

import (
	"regexp"
	"slices"
)

// slurmLogFormat is the log of one of Slurm's daemons.
func slurmLogFormat(name string, recognise func([]string) Match) Format {
	read := alsoAsCopied(slurmLogLead)
	return Format{Name: name, Kind: Logs, Recognise: recognise, Lead: read, Advance: advanceLog(read)}
}

// slurmLogLead reads each LogTimeFormat that states a year, as in "[2024-01-02T03:00:00.100] ".
func slurmLogLead(line string, lead *Lead) bool {
	c := cursor{rest: line}
	*lead = Lead{Priority: NoPriority}
	c.want('[')
	c.yearFirst(&lead.When)
	c.want(']')
	return lead.finish(&c)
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
