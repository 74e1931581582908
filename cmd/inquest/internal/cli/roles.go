package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/cmd/inquest/internal/stack"
	"github.com/inquest-hpc/inquest/cmd/inquest/internal/term"
	"github.com/inquest-hpc/inquest/internal/config"
	"github.com/inquest-hpc/inquest/query"
)

const defaultListen = "127.0.0.1:8742"

// role is a part of the pipeline that runs until its context ends.
type role func(context.Context) error

// runRoles runs until a signal comes or a role fails.
func runRoles(ctx context.Context, roles ...role) error {
	group, groupCtx := errgroup.WithContext(ctx)
	for _, run := range roles {
		group.Go(func() error { return run(groupCtx) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// ingestRole inserts about once a second per table, which merges keep up with.
func ingestRole(s *stack.Stack) role {
	return func(ctx context.Context) error { return s.Ingest(ctx, time.Second) }
}

// serveRole opens the port at once, so that a busy one is reported before anything runs.
func (a *app) serveRole(s *stack.Stack, address string) (role, error) {
	token, err := s.Settings.Token()
	if err != nil {
		return nil, err
	}
	listener, err := query.Listen(address, token)
	if err != nil {
		return nil, err
	}
	term.Line(a.stderr, "Inquest is listening on http://%s. Ctrl-C stops it.", listener.Addr())
	return func(ctx context.Context) error { return s.Serve(ctx, listener, token) }, nil
}

func listenFlag(command *cobra.Command, address *string) {
	config.Declare(command.Flags(), func(flags *pflag.FlagSet) {
		flags.StringVar(address, "listen", defaultListen, "`address` of the HTTP API; one beyond loopback needs --token-file")
	})
}

func (a *app) ingestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ingest",
		Short: "Run a worker that parses chunks from Kafka into the stores",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := a.open(command.Context(), &a.settings, stack.Everything.AsDaemon())
			if err != nil {
				return err
			}
			term.Line(a.stderr, "Ingesting from Kafka at %s into ClickHouse at %s. Ctrl-C stops it.", s.Bus.Address(), s.DB.Address())
			return runRoles(command.Context(), ingestRole(s))
		},
	}
}

func (a *app) serveCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the HTTP API, and keep runs and verdicts up to date",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := a.open(command.Context(), &a.settings, a.storeAndItsKafka().AsDaemon())
			if err != nil {
				return err
			}
			serve, err := a.serveRole(s, address)
			if err != nil {
				return err
			}
			return runRoles(command.Context(), serve, s.Derive)
		},
	}
	listenFlag(command, &address)
	return command
}
