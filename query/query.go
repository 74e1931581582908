// Package query answers questions about what is stored, over HTTP.
package query

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/inquest-hpc/inquest/query/internal/env"
	"github.com/inquest-hpc/inquest/query/internal/server"
)

type (
	// Env holds the services and settings that questions are answered from.
	Env = env.Env
	// Consumer is a store's consumer group, whose lag status reports.
	Consumer = env.Consumer
)

// Listen opens the server's port. Without a token it must be on loopback.
func Listen(address, token string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if token == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("listening on %s would show the logs to the whole network: add --token-file, or listen on 127.0.0.1", address)
	}
	return net.ListenTCP("tcp", resolved)
}

// Serve answers on listener until ctx ends. If token is set, every request must carry it.
func Serve(ctx context.Context, listener net.Listener, e *Env, token string) error {
	router := server.NewRouter(e)
	addRoutes(router)
	httpServer := &http.Server{
		Handler:           server.Guard(token, router),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
	}
	defer context.AfterFunc(ctx, func() { _ = httpServer.Close() })()
	if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
