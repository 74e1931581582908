package cli

import (
	"github.com/spf13/cobra"

	"github.com/inquest-hpc/inquest/cmd/inquest/internal/stack"
)

func (a *app) upCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:     "up",
		Short:   "Run the whole pipeline on this machine",
		Example: "  inquest up --tail '/var/log/hosts/*/messages' --since 7d",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := a.open(command.Context(), &a.settings, stack.Everything)
			if err != nil {
				return err
			}
			serve, err := a.serveRole(s, address)
			if err != nil {
				return err
			}
			return runRoles(command.Context(), ingestRole(s), s.Derive, serve)
		},
	}
	listenFlag(command, &address)
	return command
}
