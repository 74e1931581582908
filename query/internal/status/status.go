// Package status reports on the pipeline itself.
package status

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/internal/api"
	"github.com/inquest-hpc/inquest/query/internal/env"
	"github.com/inquest-hpc/inquest/query/internal/heartbeats"
	"github.com/inquest-hpc/inquest/store"
)

// parts each fill their own fields of the answer.
var parts = []func(context.Context, *env.Env, *api.StatusAnswer) error{
	clickHouse, kafka, search, tables, rejects, unmatchedNodes, heartbeats.Status,
}

// Report returns the pipeline's state. Kafka being away is part of that state, not an error.
func Report(ctx context.Context, e *env.Env, request api.StatusRequest) (api.StatusAnswer, error) {
	answer := api.StatusAnswer{Cluster: request.Cluster}
	group, ctx := errgroup.WithContext(ctx)
	for _, part := range parts {
		group.Go(func() error { return part(ctx, e, &answer) })
	}
	err := group.Wait()
	return answer, err
}

func clickHouse(ctx context.Context, e *env.Env, answer *api.StatusAnswer) (err error) {
	answer.ClickHouse, err = store.One[api.ClickHouseInfo](ctx, e.DB, "SELECT version() AS version, filesystemAvailable() AS free_bytes", nil)
	if err != nil {
		return err
	}
	answer.ClickHouse.Address, answer.ClickHouse.Database = e.DB.Address(), e.DB.Name()
	pending, err := e.DB.PendingChanges(ctx)
	if err != nil {
		return err
	}
	answer.PendingChanges = len(pending)
	answer.Clusters, err = store.Select[string](ctx, e.DB, "SELECT DISTINCT cluster FROM streams ORDER BY cluster", nil)
	return err
}

func kafka(ctx context.Context, e *env.Env, answer *api.StatusAnswer) error {
	if e.Bus == nil {
		return nil
	}
	answer.Kafka = &api.KafkaInfo{Address: e.Bus.Address(), Groups: []api.GroupLag{}}
	for _, consumer := range e.Consumers {
		if consumer.IfEnrolled {
			if enrolled, _ := e.Bus.Enrolled(ctx, consumer.Group, consumer.Kinds); !enrolled {
				continue
			}
		}
		lag, err := e.Bus.Lag(ctx, consumer.Group, consumer.Kinds)
		var members []string
		if err == nil {
			members, err = e.Bus.Members(ctx, consumer.Group)
		}
		if err != nil {
			answer.Kafka.Error = err.Error()
			break
		}
		answer.Kafka.Groups = append(answer.Kafka.Groups, api.GroupLag{Store: consumer.Store, Group: consumer.Group, Workers: len(members), Lag: lag})
	}
	return nil
}

func tables(ctx context.Context, e *env.Env, answer *api.StatusAnswer) (err error) {
	answer.Tables, err = store.Select[api.TableUse](ctx, e.DB, `
		SELECT substring(table, length('stored_') + 1) AS name, sum(rows) AS stored_rows, sum(bytes_on_disk) AS stored_bytes
		FROM system.parts WHERE database = currentDatabase() AND active AND startsWith(table, 'stored_')
		GROUP BY table ORDER BY stored_bytes DESC`, nil)
	return err
}

func rejects(ctx context.Context, e *env.Env, answer *api.StatusAnswer) (err error) {
	// A chunk that could not be decoded has no cluster, and concerns all.
	answer.Rejects, err = store.Select[api.RejectCount](ctx, e.DB, `
		SELECT source, count() AS records, min(line) AS first_line, argMin(reason, line) AS first_reason, max(arrived) AS latest
		FROM rejects WHERE cluster IN (@cluster, '') GROUP BY source ORDER BY latest DESC LIMIT 100`,
		store.Args{"cluster": answer.Cluster})
	return err
}

func unmatchedNodes(ctx context.Context, e *env.Env, answer *api.StatusAnswer) error {
	overlap, err := Overlap(ctx, e, api.StatusRequest{Cluster: answer.Cluster})
	if err == nil && overlap.JobNodes > 0 && overlap.LogNodes > 0 {
		answer.NodesWithoutJobs, answer.NodesWithoutLogs = overlap.NodesWithoutJobs, overlap.NodesWithoutLogs
	}
	return err
}
