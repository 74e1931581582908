package lsf

import (
	"strings"
	"testing"

	"github.com/inquest-hpc/inquest/ingest/internal/jobtest"
	"github.com/inquest-hpc/inquest/schemas"
)

var format = jobtest.Format{Name: "lsf", Parse: Parse}

func FuzzParse(f *testing.F) { format.Fuzz(f) }

func TestFinishedJobs(t *testing.T) {
	jobtest.Check(t, format.File(t, "testdata/lsb.acct").Jobs,
		`job_id=1 | state=completed | name=say "hi" | account=qcd | submit=2023-11-14T22:13:20Z | start=2023-11-14T22:15:00Z | end=2023-11-14T23:13:20Z | nodes=h1,h2 | cpus=3 | cpu_seconds=12 | max_rss_bytes=2097152`,
		"job_id=2[7] | parent_id=2 | state=failed | exit_code=1 | signal=0 | nodes=h1,h3 | cpus=6 | output=/work/2.7.out",
		"job_id=3 | state=cancelled | ended_by=ada | never_ran=true | start= | nodes= | exit_code= | cpu_seconds=",
		"state=out_of_memory | state_reason=TERM_MEMLIMIT | signal=9",
	)
}

func TestRejects(t *testing.T) {
	format.CheckRejected(t, `"JOB_FINISH" "10.1" 1700003600 1 "ada`, "never closed")
	format.CheckRejected(t, `"JOB_FINISH" "10.1"`+strings.Repeat(" 99", 60), "host counts")
	format.CheckRejected(t, `"JOB_NEW" "10.1" 1700003600 1`, "not a record type")
	if _, match := schemas.Recognise([]string{`"JOB_NEW" "10.1" 1700003600 1 0`}); match.Problem == nil {
		t.Error("lsb.events is taken for lsb.acct")
	}
}

func TestAgreesWithXDMoD(t *testing.T) {
	var want []string
	for _, e := range jobtest.ReadExpected(t, "jobs/lsf/xdmod-lsf-accounting-logs.expected.json") {
		want = append(want, e.Want("job_id", "job_id", "user", "user_name", "queue", "queue", "name", "job_name",
			"account", "project_name", "work_dir", "cwd", "submit", "submit_time", "start", "start_time", "end", "event_time",
			"exit_code", "exit_status", "nodes", "node_list", "node_count", "num_ex_hosts", "cpus", "num_processors",
			"cpu_seconds", "walltime")) // XDMoD's walltime for LSF is user plus system time.
	}
	jobtest.Check(t, format.Sample(t, "jobs/lsf/xdmod-lsf-accounting-logs.log"), want...)
	jobtest.Check(t, format.Sample(t, "jobs/lsf/xdmod-lsf-utf8-multibyte-chars.log"), want[0])
}
