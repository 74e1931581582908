package cli

import (
	"github.com/spf13/cobra"

	"github.com/inquest-hpc/inquest/internal/api"
)

func (a *app) jobCommand() *cobra.Command {
	var request api.JobRequest
	command := &cobra.Command{
		Use:   "job ID",
		Short: "Say why a job died",
		Long: `Gives the verdict on each run of a job, with its evidence and what to do next.
The id of an array gives a summary of its tasks by verdict.`,
		Example: `  inquest job 4242
  inquest job 70_2 --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			request.Cluster, request.ID = a.settings.Cluster, args[0]
			return ask(command.Context(), a, api.Job, request, a.printJob)
		},
	}
	command.Flags().IntVar(&request.Runs, "runs", 50, "give evidence for this `many` of the newest runs")
	return command
}
