package schemas

import "github.com/inquest-hpc/inquest/schemas/internal/topology"

// The types that describe where nodes are.
type (
	// Topology knows racks, switches and BlueGene midplanes. A nil one is usable.
	Topology = topology.Topology
	// TopologySettings is what a site says about its layout.
	TopologySettings = topology.Settings
	// Scope is every name that meets a set of nodes, as a test in Go and in SQL.
	Scope = topology.Scope
)

// LoadTopology reads a site's layout.
func LoadTopology(settings TopologySettings, names NodeNames) (*Topology, error) {
	return topology.Load(settings, names.Normalise)
}

// Enclosing returns the BlueGene locations that name lies inside, innermost first.
func Enclosing(name string) []string { return topology.Enclosing(name) }
