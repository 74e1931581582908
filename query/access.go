package query

import (
	"context"
	"net/http"
	"time"

	"github.com/inquest-hpc/inquest/internal/api"
	"github.com/inquest-hpc/inquest/internal/monitor"
	"github.com/inquest-hpc/inquest/query/internal/auth"
	"github.com/inquest-hpc/inquest/query/internal/server"
)

type (
	// Access holds the settings by which a server knows its callers.
	Access = auth.Settings
	// Guard knows a server's callers.
	Guard = auth.Guard
)

// NewGuard reads the files that the settings name. It keeps the sessions of previous, if that is not nil.
func NewGuard(access Access, previous *Guard) (*Guard, error) { return auth.New(access, previous) }

// PrivateGuard admits, as an admin, only the bearer of token.
func PrivateGuard(token string) *Guard { return auth.Private(token) }

// AddToken makes a token for a user, and adds its digest to a file of users' tokens.
func AddToken(path, user string) (string, error) { return auth.AddToken(path, user) }

// addServerRoutes adds the routes that concern the server itself and its callers.
func addServerRoutes(r *server.Router, guard *Guard, metrics *monitor.Registry) {
	server.Route(r, api.WhoAmI, func(ctx context.Context, _ *Env, _ struct{}) (api.Identity, error) {
		return api.Identity{Caller: api.CallerOf(ctx), Time: time.Now().UTC()}, nil
	})
	server.Route(r, api.SignIn, func(ctx context.Context, _ *Env, _ struct{}) (api.SignInLink, error) { return guard.Ticket(ctx) })
	r.Handle("GET "+auth.SignInPath, api.Anyone, http.HandlerFunc(guard.SignIn))
	if metrics != nil {
		r.Handle("GET /healthz", api.Anyone, http.HandlerFunc(monitor.ServeHealth))
		r.Handle("GET /readyz", api.Anyone, http.HandlerFunc(metrics.ServeReadiness))
		r.Handle("GET /metrics", api.Staff, http.HandlerFunc(metrics.ServeMetrics))
	}
}
