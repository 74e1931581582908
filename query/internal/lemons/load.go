package lemons

import (
	"context"
	"strings"

	"github.com/inquest-hpc/inquest/internal/api"
	"github.com/inquest-hpc/inquest/store"
)

// runsQuery sends names that are only compared as hashes, and lists as joined text, which is
// several times cheaper to read. Only the verdicts of runs that died are joined.
const runsQuery = `
	SELECT
		multiIf(
			j.state IN ('completed', 'timeout'), @survived,
			v.points_to = 'shared_fault', @censored,
			v.verdict = 'node_fault', @killed,
			v.verdict != '' AND j.state = 'failed', @failed,
			@censored)::UInt8 AS outcome,
		if(outcome IN (@failed, @killed), j.job_id, '') AS id,
		toInt32(cityHash64(j.run_id)) AS tie_breaker,
		toInt32(cityHash64(j.user)) AS user_key,
		toInt32(cityHash64(j.name)) AS name_key,
		toInt32(cityHash64(j.queue, ifNull(j.gpus, 0) > 0)) AS queue_key,
		if(j.parent_id = '', 0, toInt32(cityHash64(j.parent_id)))::Int32 AS array_key,
		toUnixTimestamp64Second(assumeNotNull(ifNull(j.submit, j.start))) AS submit_second,
		toUnixTimestamp64Second(assumeNotNull(j.start)) AS start_second,
		toUnixTimestamp64Second(j.last_seen) AS end_second,
		arrayStringConcat(j.nodes, '\n') AS node_list,
		v.culprit_list AS culprit_list,
		v.incident_id AS incident,
		toString(v.fault_type) AS fault
	FROM jobs AS j
	LEFT ANY JOIN (
		SELECT run_id, verdict, points_to, incident_id, fault_type, arrayStringConcat(fault_nodes, '\n') AS culprit_list
		FROM verdicts
		WHERE cluster = @cluster AND last_seen >= @since AND last_seen < @until AND verdict IN ('node_fault', 'application', 'unknown')
	) AS v ON v.run_id = j.run_id
	WHERE j.cluster = @cluster AND j.last_seen >= @since AND j.last_seen < @until
		AND j.start IS NOT NULL AND notEmpty(j.nodes) AND NOT j.never_ran`

type runRow struct {
	Outcome    uint8  `ch:"outcome"`
	JobID      string `ch:"id"`
	TieBreaker int32  `ch:"tie_breaker"`
	User       int32  `ch:"user_key"`
	Name       int32  `ch:"name_key"`
	Queue      int32  `ch:"queue_key"`
	Array      int32  `ch:"array_key"`
	Submit     int64  `ch:"submit_second"`
	Start      int64  `ch:"start_second"`
	End        int64  `ch:"end_second"`
	Nodes      string `ch:"node_list"`
	Culprits   string `ch:"culprit_list"`
	Incident   string `ch:"incident"`
	Fault      string `ch:"fault"`
}

func load(ctx context.Context, db *store.DB, filter api.Filter) (*history, error) {
	since, until := filter.Period()
	args := store.Args{
		"cluster": filter.Cluster, "since": since, "until": until,
		"survived": uint8(survived), "failed": uint8(failed), "killed": uint8(killed), "censored": uint8(censored),
	}
	h := &history{}
	return h, store.Each(ctx, db, runsQuery, args, func(row runRow) error {
		h.runs = append(h.runs, run{
			jobID: row.JobID, tieBreaker: row.TieBreaker, user: row.User, name: row.Name, queue: row.Queue, array: row.Array,
			submit: row.Submit, start: row.Start, end: row.End, outcome: outcome(row.Outcome),
			nodes: h.numberNodes(row.Nodes), culprits: h.numberNodes(row.Culprits), incident: row.Incident, faultType: row.Fault,
		})
		return nil
	})
}

func (h *history) numberNodes(list string) []int32 {
	if list == "" {
		return nil
	}
	numbers := make([]int32, 0, strings.Count(list, "\n")+1)
	for name := range strings.SplitSeq(list, "\n") {
		numbers = append(numbers, h.nodes.number(name))
	}
	return numbers
}
