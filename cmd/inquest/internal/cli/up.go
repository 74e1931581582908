package cli

import (
	"github.com/spf13/cobra"

	"github.com/inquest-hpc/inquest/cmd/inquest/internal/stack"
	"github.com/inquest-hpc/inquest/collector"
	"github.com/inquest-hpc/inquest/internal/config"
)

func (a *app) upCommand() *cobra.Command {
	var address, collectors string
	sources := collector.Config{OnServer: true}
	command := &cobra.Command{
		Use:     "up",
		Short:   "Run the whole pipeline on this machine",
		Example: "  inquest up --tail '/var/log/hosts/*/messages' --since 7d",
		Args:    quotedGlobs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.checkCollector(&sources); err != nil {
				return err
			}
			s, err := a.open(command.Context(), &a.settings, stack.Everything.AsDaemon())
			if err != nil {
				return err
			}
			gateway, err := a.gatewayRole(s, collectors)
			if err != nil {
				return err
			}
			serve, err := a.serveRole(s, address)
			if err != nil {
				return err
			}
			return runRoles(command.Context(), collectRole(s, sources), ingestRole(s), s.Derive, serve, gateway)
		},
	}
	listenFlag(command, &address)
	acceptCollectorsFlag(command, &collectors)
	config.Declare(command.Flags(), sources.AddFlags)
	return command
}
