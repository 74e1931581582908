package nodes

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/query/api"
	"github.com/inquest-hpc/inquest/query/env"
	"github.com/inquest-hpc/inquest/query/status"
	"github.com/inquest-hpc/inquest/schemas/topology"
	"github.com/inquest-hpc/inquest/store"
)

// Names come from the server as one string, which the driver reads many times faster than rows.
const between = "\n"

func packed(names string) string { return "arrayStringConcat(" + names + `, '\n')` }

// namingQueries look back a month. The lines of slurmctld.log are no node's.
var namingQueries = []string{
	"SELECT " + packed("groupArray(node)") + ` FROM heard_nodes
		WHERE cluster = @cluster AND toStartOfHour(first_seen) <= @at AND last_seen > @at - INTERVAL 30 DAY AND node != 'slurmctld'`,
	"SELECT " + packed("groupUniqArray(node)") + " FROM stored_node_records WHERE cluster = @cluster AND ts > @at - INTERVAL 30 DAY",
	"SELECT " + packed("groupUniqArrayArray(nodes)") + " FROM incidents WHERE cluster = @cluster AND start <= @at AND end >= @at",
}

// runsNodes looks back a month too, or on a large machine only as far as its latest runs reach.
var runsNodes = `
	WITH least(@at - INTERVAL 15 MINUTE, ifNull((
		SELECT min(began) FROM (
			SELECT ifNull(start, last_seen) AS began FROM stored_jobs
			WHERE cluster = @cluster AND start <= @at AND last_seen > @at - INTERVAL 30 DAY ORDER BY began DESC LIMIT 5000)
		HAVING count() > 0), @at)) AS reach
	SELECT toBool(ifNull(` + status.RunningAt + `, false)) AS busy, ` + packed("groupArray("+packed("nodes")+")") + ` AS names
	FROM stored_jobs FINAL WHERE deleted = 0 AND cluster = @cluster AND start <= @at AND last_seen >= reach GROUP BY busy`

// lostHeartbeats finds silence in records that did not come live, or at a moment that has passed.
// The bits below the highest are counted to find its place.
const lostHeartbeats = `
	WITH bitAnd(heartbeat_minutes, bitShiftLeft(toUInt64(2), greatest(least(dateDiff('minute', hour, @at), 59), 0)) - 1) AS minutes
	SELECT toString(node) AS subject_node, 'silent' AS points_to, 'its heartbeat is overdue' AS why
	FROM stored_coverage WHERE cluster = @cluster AND hour <= @at AND hour > @at - INTERVAL 1 DAY AND minutes != 0
	GROUP BY node HAVING max(hour + toIntervalMinute(bitCount(roundToExp2(minutes) - 1))) < @at - INTERVAL 15 MINUTE`

// survey is what is known of some nodes at one moment. The map, the list and a node's story all
// rest on one, so they agree.
type survey struct {
	topology *topology.Topology
	// at is the moment asked about, or else the cluster's latest.
	at    time.Time
	asked []string
	scope topology.Scope
	// signs has the nodes that were asked about and are in trouble. Those under "" hold for all.
	signs map[string][]sign
	// named holds the nodes that a record names, and busy the places that a run holds.
	named, busy map[string]bool
	// inOrder lists named as they came, which leaves little to sort.
	inOrder  []string
	readings map[string]reading
}

func takeSurvey(ctx context.Context, e *env.Env, request api.MapRequest) (s *survey, err error) {
	s = &survey{topology: e.Site.Topology, signs: map[string][]sign{}, readings: map[string]reading{}}
	if s.at, err = status.Present(ctx, e, request.Cluster, request.At); err != nil {
		return nil, err
	}
	if s.asked, err = e.Nodes(request.Nodes); err != nil {
		return nil, err
	}
	s.scope = s.topology.Scope(s.asked)
	if err := s.read(ctx, e.DB, request); err != nil {
		return nil, err
	}
	// A list of BlueGene locations that have all reported means just those, and not what they hold or lie in.
	if len(s.asked) > 1 && !slices.ContainsFunc(s.asked, func(node string) bool { return !s.named[node] || !topology.IsLocation(node) }) {
		s.scope = topology.Scope{Names: slices.Sorted(slices.Values(s.asked))}
	}
	maps.DeleteFunc(s.signs, func(node string, _ []sign) bool { return node != "" && (!s.named[node] || !s.wants(node)) })
	return s, nil
}

// allSigns gives every node that was asked about, and that a record names, at least the sign that it is in service.
func (s *survey) allSigns() map[string][]sign {
	all := maps.Clone(s.signs)
	for _, node := range s.inOrder {
		if s.wants(node) {
			all[node] = append(slices.Clip(all[node]), sign{State: "in_service"})
		}
	}
	return all
}

func (s *survey) name(node string) {
	if !s.named[node] && node != "" && !topology.IsNowhere(node) {
		s.named[node], s.inOrder = true, append(s.inOrder, node)
	}
}

func (s *survey) wants(node string) bool { return len(s.asked) == 0 || s.scope.Contains(node) }

func (s *survey) isBusy(node string) bool {
	place := s.topology.Place(node)
	return s.busy[place] || slices.ContainsFunc(topology.Enclosing(place), func(outer string) bool { return s.busy[outer] })
}

func (s *survey) read(ctx context.Context, db *store.DB, request api.MapRequest) error {
	args := store.Args{"cluster": request.Cluster, "at": s.at, "now": s.at, "scope_names": s.scope.Names, "scope_within": s.scope.Within}
	if request.At.IsZero() {
		args["now"] = time.Now()
	}
	queries := signQueries
	if time.Since(s.at) > time.Minute {
		queries = append(slices.Clip(queries), lostHeartbeats)
	}
	type signed struct {
		sign
		Names string `ch:"names"`
	}
	type held struct {
		Busy  bool   `ch:"busy"`
		Names string `ch:"names"`
	}
	var runs []held
	lists, signs := make([]string, len(namingQueries)), make([][]signed, len(queries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	group.Go(func() (err error) {
		runs, err = store.Select[held](ctx, db, runsNodes, args)
		return err
	})
	if query := measures[request.Measure]; query != "" {
		chosen := "true"
		if len(s.asked) > 0 {
			chosen = s.scope.Condition("node")
		}
		group.Go(func() error {
			return store.Each(ctx, db, strings.ReplaceAll(query, "@chosen", chosen), args, func(r reading) error { s.readings[r.Node] = r; return nil })
		})
	}
	for i, query := range namingQueries {
		group.Go(func() (err error) {
			lists[i], err = store.One[string](ctx, db, query, args)
			return err
		})
	}
	for i, query := range queries {
		group.Go(func() (err error) {
			signs[i], err = store.Select[signed](ctx, db,
				"SELECT points_to, why, "+packed("groupArray(subject_node)")+" AS names FROM ("+query+") GROUP BY points_to, why", args)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	likely := strings.Count(lists[0], between)
	s.named, s.busy, s.inOrder = make(map[string]bool, likely), make(map[string]bool, likely), make([]string, 0, likely)
	for _, list := range lists {
		for node := range strings.SplitSeq(list, between) {
			s.name(node)
		}
	}
	for _, run := range runs {
		for node := range strings.SplitSeq(run.Names, between) {
			if s.name(node); run.Busy {
				s.busy[s.topology.Place(node)] = true
			}
		}
	}
	for _, group := range slices.Concat(signs...) {
		for node := range strings.SplitSeq(group.Names, between) {
			if s.name(node); group.State != "in_service" {
				s.signs[node] = append(s.signs[node], group.sign)
			}
		}
	}
	for node := range s.readings {
		s.name(node)
	}
	return nil
}
