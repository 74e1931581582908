package cli

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/inquest-hpc/inquest/cmd/inquest/internal/stack"
	"github.com/inquest-hpc/inquest/cmd/inquest/internal/term"
	"github.com/inquest-hpc/inquest/internal/api"
)

// listWidth is how much of a folded host list a line of text shows.
const listWidth = 200

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the pipeline's health, lag, rejects and disk use",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			client, err := a.clientWith(command.Context(), a.storeAndItsKafka())
			if err != nil {
				return err
			}
			return askClient(command.Context(), a, client, api.Status, api.StatusRequest{Cluster: a.settings.Cluster}, a.printStatus)
		},
	}
}

// storeAndItsKafka leaves out the embedded broker when only the site's ClickHouse is named,
// since it has nothing to do with that server.
func (a *app) storeAndItsKafka() stack.Needs {
	return stack.Needs{ClickHouse: true, Kafka: a.settings.Kafka != "" || a.settings.ClickHouse == ""}
}

func (a *app) printStatus(status api.StatusAnswer) {
	ch := status.ClickHouse
	term.Line(a.stdout, "ClickHouse %s at %s, database %s; %s of disk free", ch.Version, ch.Address, ch.Database, humanize.IBytes(ch.FreeBytes))
	for _, host := range ch.Hosts {
		if host.Error != "" {
			term.Line(a.stdout, "  %s is not answering, so figures may be missing: %s", host.Address, host.Error)
		}
	}
	if search := status.Elasticsearch; search != nil {
		if search.Error != "" {
			term.Line(a.stdout, "Elasticsearch is not answering: %s", search.Error)
		} else {
			term.Line(a.stdout, "%s %s at %s", search.Product, search.Version, search.Address)
		}
		term.Line(a.stdout, "  events, runs and removals are %s behind", term.Count(search.Backlog, "row"))
	}
	if kafka := status.Kafka; kafka != nil {
		term.Line(a.stdout, "Kafka at %s", kafka.Address)
		for _, group := range kafka.Groups {
			term.Line(a.stdout, "  %s is %s behind, with %s", group.Store, term.Count(group.Lag, "chunk"), term.Count(group.Workers, "worker"))
		}
		if kafka.Error != "" {
			term.Line(a.stdout, "  not answering: %s", kafka.Error)
		}
	}
	term.Line(a.stdout, "Derived tables are %s behind", term.Count(status.PendingChanges, "change"))
	if len(status.Clusters) == 0 {
		term.Line(a.stdout, "Nothing is stored yet. Load files with: inquest import FILE...")
		return
	}
	term.Line(a.stdout, "Clusters: %s", strings.Join(status.Clusters, ", "))
	a.printCollectors(status.Collectors)
	var rows [][]string
	for _, table := range status.Tables {
		rows = append(rows, []string{table.Table, humanize.Comma(int64(table.Rows)), humanize.IBytes(table.Bytes)})
	}
	term.Line(a.stdout, "")
	term.Table(a.stdout, []string{"TABLE", "STORED ROWS", "DISK"}, rows)
	term.Line(a.stdout, "")
	if len(status.Rejects) == 0 {
		term.Line(a.stdout, "No rejects.")
	}
	for _, r := range status.Rejects {
		term.Line(a.stdout, "%s from %s; the first, on line %d: %s", term.Count(r.Count, "reject"), r.Source, r.FirstLine, r.FirstReason)
	}
	if status.NodesWithoutJobs != "" {
		term.Line(a.stdout, "Nodes that log but match no job: %s", term.Shorten(status.NodesWithoutJobs, listWidth))
	}
	if status.NodesWithoutLogs != "" {
		term.Line(a.stdout, "Nodes that ran jobs but were never heard from: %s", term.Shorten(status.NodesWithoutLogs, listWidth))
	}
}
