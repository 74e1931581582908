package stack

import (
	"path/filepath"

	"github.com/adrg/xdg"
	"github.com/spf13/pflag"

	"github.com/inquest-hpc/inquest/internal/config"
	"github.com/inquest-hpc/inquest/internal/credentials"
	"github.com/inquest-hpc/inquest/internal/elasticnet"
	"github.com/inquest-hpc/inquest/schemas"
)

// Settings say where the services are and what the site is like. Every command takes them.
type Settings struct {
	// Data is the folder of the embedded services, which stand in for those not named.
	Data       string
	Kafka      string
	ClickHouse string
	Server     string
	TokenFile  string
	// KafkaFiles and ClickHouseFiles go with the site's own servers.
	KafkaFiles, ClickHouseFiles credentials.Files
	// Elasticsearch has no URL unless the site wants the second store.
	Elasticsearch elasticnet.Config

	Cluster string
	// Zone is empty unless the user chose one.
	Zone     string
	Aliases  []string
	Rules    []string
	Topology schemas.TopologySettings

	disposable bool
}

// AddFlags declares a flag for each setting.
func (s *Settings) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&s.Data, "data", filepath.Join(xdg.DataHome, "inquest"), "`folder` of the embedded services")
	flags.StringVar(&s.Kafka, "kafka", "", "`address` of the site's Kafka, in place of the embedded broker")
	flags.StringVar(&s.ClickHouse, "clickhouse", "", "`URL` of the site's ClickHouse, in place of the embedded one")
	s.KafkaFiles.AddFlags(flags, "kafka")
	s.ClickHouseFiles.AddFlags(flags, "clickhouse")
	s.addSearchFlags(flags)
	flags.StringVar(&s.Server, "server", "", "`URL` of an inquest serve to ask, in place of ClickHouse")
	flags.StringVar(&s.TokenFile, "token-file", "", "`file` that holds the query server's token")
	flags.StringVar(&s.Cluster, "cluster", "default", "the cluster's `name`")
	flags.StringVar(&s.Zone, "tz", "", "`zone` of times that state none, in files, flags and answers (default: this machine's)")
	flags.StringSliceVar(&s.Aliases, "node-alias", nil, "another spelling of node names, as `FROM=TO`, such as '*-ib=*'")
	flags.StringSliceVar(&s.Rules, "rules", nil, "`file` or folder of the site's own fault rules")
	flags.StringSliceVar(&s.Topology.Files, "topology", nil, "`file` of switches, racks and midplanes, such as Slurm's topology.conf")
	flags.StringVar(&s.Topology.RackPattern, "rack-pattern", "", "`regexp` whose first group is the rack in a node's name, such as '^(r\\d+)n'")
	flags.StringVar(&s.Topology.SwitchPattern, "switch-pattern", "", "`regexp` whose first group is the switch in a node's name")
}

// ZoneName is the chosen zone, or else this machine's.
func (s *Settings) ZoneName() string {
	if s.Zone != "" {
		return s.Zone
	}
	return config.LocalZone()
}

// Site loads what the settings say about the machine.
func (s *Settings) Site() (site *schemas.Site, err error) {
	site = &schemas.Site{}
	if site.Zone, err = schemas.LoadZone(s.ZoneName()); err != nil {
		return nil, err
	}
	if site.Names, err = schemas.NewNodeNames(s.Aliases); err != nil {
		return nil, err
	}
	if site.Topology, err = schemas.LoadTopology(s.Topology, site.Names); err != nil {
		return nil, err
	}
	if site.Catalogue, err = schemas.LoadCatalogue(s.Rules...); err != nil {
		return nil, err
	}
	return site, nil
}

// Private returns these settings with the embedded services of a throwaway folder, and no others.
func (s *Settings) Private(folder string) *Settings {
	private := *s
	private.Data, private.Kafka, private.ClickHouse, private.Server = folder, "", "", ""
	private.Elasticsearch, private.disposable = elasticnet.Config{}, true
	return &private
}
