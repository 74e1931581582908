package verdict

import (
	"context"

	"github.com/inquest-hpc/inquest/store"
)

// glance says which kinds of event may lie around a query's runs. Most runs end near none, and this
// finds that out in a fraction of the time that reading them would. It counts retracted events too.
type glance struct {
	Near    bool `ch:"any_near"`
	Lasting bool `ch:"any_lasting"`
	// GPUFaults are the nodes on which a named GPU reported one.
	GPUFaults []string `ch:"gpu_faults"`
}

func takeGlance(ctx context.Context, q *query) (glance, error) {
	if q.eventless {
		return glance{}, nil
	}
	nearSince, nearUntil := q.span(nearWindow)
	since, until := q.span(farWindow)
	return store.One[glance](ctx, q.DB, `
		SELECT toBool(max(ts >= @near_since AND ts < @near_until AND `+nearSQL+`)) AS any_near, toBool(max(`+lastingSQL+`)) AS any_lasting,
			groupUniqArrayIf(node, startsWith(type, 'gpu.') AND device != '') AS gpu_faults
		FROM stored_ras_events WHERE cluster = @cluster AND ts >= @since AND ts < @until AND `+q.onNodes("node"),
		q.args(store.Args{
			"since": since, "until": until, "near_since": nearSince, "near_until": nearUntil, "outages": q.Catalogue.OutageTypes(),
		}))
}
