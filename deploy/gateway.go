package deploy

import (
	"path/filepath"

	"github.com/inquest-hpc/inquest/deploy/internal/gateway"
)

// Gateway lets other hosts' collectors reach the embedded broker, over TLS and with a password.
type Gateway = gateway.Gateway

// GatewayUser is the name that collectors log in to a Gateway with.
const GatewayUser = gateway.User

// GatewayKeys returns a data folder's keys for its Gateway, which are made on first use.
func GatewayKeys(dataDir string) (*gateway.Keys, error) {
	return gateway.LoadKeys(filepath.Join(dataDir, "gateway"))
}
