package deploy

import (
	"context"

	"github.com/inquest-hpc/inquest/deploy/internal/kibana"
	"github.com/inquest-hpc/inquest/internal/elasticnet"
)

type (
	// KibanaSetup is what SetUpKibana installed.
	KibanaSetup = kibana.Setup
	// RunWindow is where and when a run ran.
	RunWindow = kibana.RunWindow
)

// SetUpKibana installs the objects of kibana.ndjson, over any earlier copies.
func SetUpKibana(ctx context.Context, server elasticnet.Config) (KibanaSetup, error) {
	return kibana.Install(ctx, server)
}

// DiscoverLink returns the address of a run's logs in the Kibana at base.
func DiscoverLink(base string, run RunWindow) (string, error) { return kibana.DiscoverLink(base, run) }
