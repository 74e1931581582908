package framing

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

func schedulerFormats() []Format {
	return []Format{
		{Name: "pbs", Kind: Jobs, Recognise: recordsLike(pbsRecord), Advance: advancePBS},
		{Name: "moab", Kind: Jobs, Recognise: recordsLike(moabRecord)},
		{Name: "lsf", Kind: Jobs, Recognise: recogniseLSF},
		{Name: "gridengine", Kind: Jobs, Recognise: recordsLike(gridEngineRecord)},
		{
			Name: "htcondor", Kind: Jobs, Recognise: recogniseCondor,
			Complete: completeCondor, Advance: advanceCondor, FirstStamp: firstCondorStamp,
		},
		{Name: "workqueue", Kind: Jobs, Recognise: recordsLike(workQueueRecord), Advance: advanceWorkQueue},
		{Name: "swf", Kind: Jobs, Recognise: recogniseSWF, Advance: advanceSWF},
	}
}

var (
	pbsRecord        = regexp.MustCompile(`^\s*\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(\.\d+)?;[A-Za-z];[^;]*;`)
	moabRecord       = regexp.MustCompile(`^\s*\d\d:\d\d:\d\d\s+\d{9,10}(:\d+)?\s+[A-Za-z]+\s+\S+\s+[A-Za-z]+(\s|$)`)
	lsfRecord        = regexp.MustCompile(`^\s*"[A-Z_0-9]+" "\d[\d.]*" \d+ `)
	gridEngineRecord = regexp.MustCompile(`^([^:]*:){5}\d+:[^:]*:-?\d+(:\d+){3}(:-?\d+){2}(:[^:]*){30}`)
	workQueueRecord  = regexp.MustCompile(`^\s*\d{16}\s+\d+\s+(MANAGER|MASTER|WORKER|TASK|CATEGORY|TRANSFER|LIBRARY|APPLICATION)\s`)
)

// recordsLike recognises a format of one record a line, with # comments.
func recordsLike(record *regexp.Regexp) func([]string) Match {
	return func(lines []string) Match { return Match{Score: shareOfRecords(lines, "#", record.MatchString)} }
}

// shareOfRecords is the share of lines that are records, leaving out comments and blank lines. A
// log that only quotes a record thus scores below its own format.
func shareOfRecords(lines []string, comment string, isRecord func(string) bool) float64 {
	var records, all float64
	for _, line := range lines {
		if text := strings.TrimSpace(line); text == "" || strings.HasPrefix(text, comment) {
			continue
		}
		if all++; isRecord(line) {
			records++
		}
	}
	return records / max(all, 1)
}

func recogniseLSF(lines []string) Match {
	match := recordsLike(lsfRecord)(lines)
	if slices.ContainsFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, `"JOB_NEW" `) || strings.HasPrefix(line, `"JOB_STATUS" `)
	}) {
		match.Problem = errors.New("this is LSF's lsb.events or lsb.stream: import lsb.acct, from the same folder")
	}
	return match
}
