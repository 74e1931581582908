// Package query answers questions about what is stored, over HTTP.
package query

import (
	"context"
	"net"

	"github.com/inquest-hpc/inquest/query/internal/env"
	"github.com/inquest-hpc/inquest/query/internal/server"
	"github.com/inquest-hpc/inquest/query/internal/status"
)

type (
	// Env holds the services and settings that questions are answered from.
	Env = env.Env
	// Consumer is a store's consumer group, whose lag status reports.
	Consumer = env.Consumer
	// Pages are the settings of the web pages.
	Pages = env.Pages
)

// Serve answers the callers that guard knows, on listener, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, e *Env, guard *Guard) error {
	status.Measure(ctx, e)
	return newRouter(e, guard).Serve(ctx, listener, guard)
}

func newRouter(e *Env, guard *Guard) *server.Router {
	router := server.NewRouter(e)
	addServerRoutes(router, guard, e.Monitor)
	addRoutes(router)
	return router
}
