package nodes

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/query/api"
	"github.com/inquest-hpc/inquest/query/env"
	"github.com/inquest-hpc/inquest/store"
)

// Story tells what happened to one node, and whether it looks safe to resume.
func Story(ctx context.Context, e *env.Env, request api.NodeRequest) (api.NodeStory, error) {
	names, err := e.Nodes(request.Node)
	if err != nil {
		return api.NodeStory{}, err
	} else if len(names) != 1 {
		return api.NodeStory{}, api.Invalid("name one node, not %d; `inquest nodes --nodes LIST` shows several", len(names))
	}
	t := teller{e, api.Filter{Cluster: request.Cluster, Nodes: request.Node, Since: request.Since, Until: request.Until}, names[0], request.Limit + 1}
	story := api.NodeStory{Cluster: request.Cluster, Node: t.node, State: "unknown", Reasons: []string{}}
	var s *survey
	var past record
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		nodes := api.NodesRequest{Cluster: request.Cluster, Nodes: request.Node}
		if s, err = takeSurvey(groupCtx, e, api.MapRequest{NodesRequest: nodes}); err == nil {
			past, err = t.record(groupCtx, s.at)
		}
		return err
	})
	group.Go(func() (err error) {
		story.Timeline, story.CutKinds, err = t.timeline(groupCtx, request.Kinds)
		return err
	})
	if err := group.Wait(); err != nil {
		return story, err
	}
	story.At, story.Busy = s.at, s.isBusy(t.node)
	signs := s.allSigns()
	if groups := fold(signs); len(groups) > 0 {
		story.State, story.Reasons = groups[0].State, groups[0].Reasons
	} else if !slices.ContainsFunc(story.Timeline, func(entry api.TimelineEntry) bool { return entry.Kind != "maintenance" }) {
		if err := t.mustBeKnown(ctx); err != nil {
			return story, err
		}
	}
	story.Resume = past.advise(append(signs[t.node], signs[""]...))
	return story, nil
}

// mustBeKnown accepts any node that a record or the topology names, and any place that holds one.
func (t teller) mustBeKnown(ctx context.Context) error {
	if slices.Contains(t.env.Site.Topology.Listed(), t.node) {
		return nil
	}
	scope, args := t.env.Site.Topology.Scope([]string{t.node}), t.args()
	args["scope_names"], args["scope_within"] = scope.Names, scope.Within
	var sources []string
	for _, table := range []string{"stored_coverage", "stored_boots", "stored_check_results", "stored_inventory_reports", "stored_ras_events", "stored_node_records"} {
		sources = append(sources, "(SELECT 1 AS found FROM "+table+" WHERE cluster = @cluster AND "+scope.Condition("node")+" LIMIT 1)")
	}
	sources = append(sources, "(SELECT 1 AS found FROM jobs WHERE cluster = @cluster AND hasAny(nodes, @scope_names) LIMIT 1)")
	found, err := store.One[uint8](ctx, t.env.DB, strings.Join(sources, " UNION ALL "), args)
	if err == nil && found == 0 {
		return api.NotFound("nothing is stored about node %s in cluster %s; `inquest nodes` lists those that are known", t.node, t.filter.Cluster)
	}
	return err
}
