package cli

import (
	"cmp"

	"github.com/spf13/pflag"

	"github.com/inquest-hpc/inquest/cmd/inquest/internal/stack"
	"github.com/inquest-hpc/inquest/deploy"
	"github.com/inquest-hpc/inquest/internal/config"
	"github.com/inquest-hpc/inquest/query"
	"github.com/inquest-hpc/inquest/schemas"
)

// pageOptions are the settings of `report` and `job --kibana`, which a server applies to its pages.
type pageOptions struct {
	query.Pages
	kibanaURL string
}

func (o *pageOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.kibanaURL, "kibana-url", "", "Kibana's `URL`, for the link on a job's page (default with --elasticsearch: "+localKibana+")")
	flags.IntVar(&o.Capacity, "capacity", 0, "the `number` of nodes, for the History page")
	flags.IntVar(&o.CPUsPerNode, "cpus-per-node", 0, "the `number` of CPUs in a node whose size the scheduler has not stated, for the History page")
	flags.StringSliceVar(&o.Shares, "share", nil, "an account's share, as `NAME=NUMBER`, for the History page")
	flags.StringVar(&o.HalfLife, "half-life", "7d", "the `age` at which usage counts half, for the History page")
}

func (o *pageOptions) check() error {
	if _, err := config.ParseSpan(cmp.Or(o.HalfLife, "0s")); err != nil {
		return usagef("--half-life: %w", err)
	} else if o.Capacity < 0 || o.CPUsPerNode < 0 {
		return usagef("--capacity and --cpus-per-node cannot be negative")
	} else if _, err := deploy.DiscoverLink(cmp.Or(o.kibanaURL, localKibana), deploy.RunWindow{}); err != nil {
		return usagef("--kibana-url: %w", err)
	}
	return nil
}

func (o *pageOptions) forStack(s *stack.Stack) query.Pages {
	pages := o.Pages
	pages.Cluster, pages.Zone = s.Settings.Cluster, s.Settings.ZoneName()
	if o.kibanaURL != "" || s.Search != nil {
		pages.Kibana = func(run schemas.Run) (string, error) {
			return deploy.DiscoverLink(cmp.Or(o.kibanaURL, localKibana), deploy.RunWindow{
				Cluster: run.Cluster, JobID: run.JobID, Start: *run.Start, End: run.End, Nodes: run.Nodes, Topology: s.Site.Topology,
			})
		}
	}
	return pages
}
