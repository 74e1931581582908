package nodes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/inquest-hpc/inquest/query/api"
	"github.com/inquest-hpc/inquest/query/env"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/hostlist"
)

const lastSamples = "FROM stored_metrics WHERE cluster = @cluster AND ts <= @at AND ts >= @at - INTERVAL 15 MINUTE AND job_id = '' AND @chosen"

var measures = map[string]string{
	"load": `
		SELECT node, least(sumIf(rate, name != '` + schemas.MetricCPUCount + `') / max(cpus), 1) AS amount, '' AS worst
		FROM (
			SELECT node, name, maxIf(value, name = '` + schemas.MetricCPUCount + `') AS cpus,
				(argMax(value, ts) - argMin(value, ts)) * 1000 / dateDiff('millisecond', min(ts), max(ts)) AS rate
			` + lastSamples + ` AND name IN ('` + strings.Join([]string{schemas.MetricCPUCount, schemas.MetricCPUUser, schemas.MetricCPUNice, schemas.MetricCPUSystem}, "', '") + `')
			GROUP BY node, name)
		GROUP BY node HAVING max(cpus) > 0 AND count() > 1 AND countIf(name != '` + schemas.MetricCPUCount + `' AND NOT rate >= 0) = 0`,
	"temperature": `
		SELECT node, max(latest) AS amount, '' AS worst
		FROM (
			SELECT node, argMax(value, ts) AS latest
			` + lastSamples + ` AND name IN ('` + schemas.MetricTemperature + `', '` + schemas.MetricGPUTemperature + `') AND isFinite(value)
			GROUP BY node, name, device)
		GROUP BY node`,
	"faults": `
		SELECT node, toFloat64(count()) AS amount, toString(argMax(severity, indexOf(['warning', 'error', 'fatal'], toString(severity)))) AS worst
		FROM (
			SELECT arrayJoin(nodes) AS node, severity FROM incidents
			WHERE cluster = @cluster AND start <= @at AND end > @at - INTERVAL 1 DAY AND blame != 'job' AND ` + schemas.OutsideMaintenance + `)
		WHERE @chosen GROUP BY node`,
}

type reading struct {
	Node   string           `ch:"node"`
	Amount float64          `ch:"amount"`
	Worst  schemas.Severity `ch:"worst"`
}

// Map says how every node stands at a moment, and where it is.
func Map(ctx context.Context, e *env.Env, request api.MapRequest) (api.NodeMap, error) {
	s, err := takeSurvey(ctx, e, request)
	if err != nil {
		return api.NodeMap{}, err
	}
	names := s.names()
	hostlist.Sort(names)
	nodes := make([]api.MapNode, len(names))
	for i, name := range names {
		nodes[i] = s.describe(name)
	}
	answer := api.NodeMap{Cluster: request.Cluster, At: s.at}
	answer.By, answer.Torus, answer.Groups = arrange(nodes, s.topology, request.By, request.Measure == "faults")
	if request.Group != "" {
		answer.Groups = slices.DeleteFunc(answer.Groups, func(g api.MapGroup) bool { return !strings.EqualFold(g.Name, request.Group) })
	}
	return answer, nil
}

// names adds the nodes that only the topology lists, if they stand with a node that the records
// name. The others may be another cluster's.
func (s *survey) names() []string {
	var unnamed []string
	for _, node := range s.topology.Listed() {
		if !s.named[node] {
			unnamed = append(unnamed, node)
		}
	}
	names := slices.Concat(s.inOrder, s.standingWithNamed(unnamed))
	return slices.DeleteFunc(names, func(name string) bool { return !s.wants(name) })
}

func (s *survey) standingWithNamed(nodes []string) []string {
	if len(nodes) == 0 {
		return nil
	}
	home := func(node string) string { return cmp.Or(s.topology.Rack(node), s.topology.Switch(node)) }
	placed := func(node string) bool {
		_, known := s.topology.Point(node)
		return known
	}
	homes, inTorus := map[string]bool{}, slices.ContainsFunc(s.inOrder, placed)
	for _, node := range s.inOrder {
		homes[home(node)] = true
	}
	delete(homes, "")
	return slices.DeleteFunc(nodes, func(node string) bool { return !homes[home(node)] && (!inTorus || !placed(node)) })
}

var mapStates = []string{"maintenance", "failed", "silent", "suspect", "busy", "idle", "unknown"}

func worse(a, b string) bool { return slices.Index(mapStates, a) < slices.Index(mapStates, b) }

func (s *survey) describe(name string) api.MapNode {
	node := api.MapNode{Name: name, State: "unknown"}
	if s.isBusy(name) {
		node.State = "busy"
	} else if s.named[name] {
		node.State = "idle"
	}
	for _, own := range [][]sign{s.signs[name], s.signs[""]} {
		for _, sign := range own {
			if worse(sign.State, node.State) || sign.State == node.State && sign.Reason < node.Reason {
				node.State, node.Reason = sign.State, sign.Reason
			}
		}
	}
	if r, measured := s.readings[name]; measured {
		node.Value, node.Severity = &r.Amount, r.Worst
	}
	return node
}
