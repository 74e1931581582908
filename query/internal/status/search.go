package status

import (
	"context"

	"github.com/inquest-hpc/inquest/internal/api"
	"github.com/inquest-hpc/inquest/query/internal/env"
)

// search reports a server that is away as part of the state.
func search(ctx context.Context, e *env.Env, answer *api.StatusAnswer) (err error) {
	if e.Search == nil {
		return nil
	}
	info := &api.SearchInfo{Address: e.Search.Address()}
	if info.Product, info.Version, err = e.Search.Identify(ctx); err != nil {
		info.Error = err.Error()
	}
	answer.Elasticsearch = info
	info.Backlog, err = e.DB.SearchBacklog(ctx)
	return err
}
