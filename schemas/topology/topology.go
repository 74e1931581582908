// Package topology knows where nodes are: in which rack, under which switches, and on a BlueGene
// inside which midplane.
package topology

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/inquest-hpc/inquest/schemas/hostlist"
)

// Settings is what a site says about its layout. All of it is optional.
type Settings struct {
	// Files have the syntax of Slurm's topology.conf.
	Files []string
	// RackPattern and SwitchPattern are regular expressions for a node's name. The first group,
	// or else the whole match, names the rack or switch. Files take precedence.
	RackPattern, SwitchPattern string
}

// Topology answers questions on a site's layout. A nil Topology knows only BlueGene's own names.
// Its methods take normalised node names and are safe for concurrent use.
type Topology struct {
	racks, leaves, uplinks     map[string]string
	rackPattern, switchPattern *regexp.Regexp
	// midplanes maps the scheduler's names to locations, and schedulerNames maps back.
	midplanes, schedulerNames map[string]string
	points                    map[string]Point
	// hash is nil if the site has said nothing. Working it out takes a third of a second on a large machine.
	hash   func() uint64
	listed func() []string
}

// Load reads a site's layout. Normalise is applied to each node name in the files.
func Load(settings Settings, normalise func(string) string) (*Topology, error) {
	t := &Topology{
		racks: map[string]string{}, leaves: map[string]string{}, uplinks: map[string]string{},
		midplanes: map[string]string{}, schedulerNames: map[string]string{}, points: map[string]Point{},
	}
	t.listed = sync.OnceValue(t.list)
	if len(settings.Files) > 0 || settings.RackPattern != "" || settings.SwitchPattern != "" {
		t.hash = sync.OnceValue(func() uint64 {
			return xxhash.Sum64String(fmt.Sprint(t.racks, t.leaves, t.uplinks, t.midplanes, t.rackPattern, t.switchPattern))
		})
	}
	var err error
	if t.rackPattern, err = compile("rack", settings.RackPattern); err != nil {
		return nil, err
	}
	if t.switchPattern, err = compile("switch", settings.SwitchPattern); err != nil {
		return nil, err
	}
	for _, path := range settings.Files {
		if err := t.readFile(path, normalise); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Hash tells layouts apart. It is 0 if the site has said nothing.
func (t *Topology) Hash() uint64 {
	if t == nil || t.hash == nil {
		return 0
	}
	return t.hash()
}

// Listed returns the nodes that the files name, in the order of a host list. The caller must not change them.
func (t *Topology) Listed() []string {
	if t == nil {
		return nil
	}
	return t.listed()
}

func (t *Topology) list() []string {
	names := slices.Collect(maps.Keys(t.points))
	for _, parents := range []map[string]string{t.racks, t.leaves, t.midplanes} {
		names = slices.AppendSeq(names, maps.Keys(parents))
	}
	hostlist.Sort(names)
	return slices.Clone(slices.Compact(names))
}

func compile(kind, pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("--%s-pattern: %w", kind, err)
	}
	return compiled, nil
}

func lookUp(listed map[string]string, pattern *regexp.Regexp, node string) string {
	if name, ok := listed[node]; ok || pattern == nil {
		return name
	}
	match := pattern.FindStringSubmatch(node)
	if match == nil {
		return ""
	}
	return match[min(1, len(match)-1)]
}

// Rack returns a node's rack, or "".
func (t *Topology) Rack(node string) string {
	if t != nil {
		if rack := lookUp(t.racks, t.rackPattern, node); rack != "" {
			return rack
		}
	}
	if place := t.Place(node); IsLocation(place) {
		return place[:rackLength]
	}
	return ""
}

// Switch returns the switch that a node is plugged into, or "".
func (t *Topology) Switch(node string) string {
	if t == nil {
		return ""
	}
	return lookUp(t.leaves, t.switchPattern, node)
}

// SharedRack returns the rack that holds all of nodes, or "".
func (t *Topology) SharedRack(nodes []string) string {
	if len(nodes) == 0 {
		return ""
	}
	rack := t.Rack(nodes[0])
	if slices.ContainsFunc(nodes, func(node string) bool { return t.Rack(node) != rack }) {
		return ""
	}
	return rack
}

// SharedSwitch returns the lowest switch that all of nodes hang from, or "".
func (t *Topology) SharedSwitch(nodes []string) string {
	if len(nodes) == 0 {
		return ""
	}
	shared := t.switchesAbove(nodes[0])
	for _, node := range nodes[1:] {
		own := t.switchesAbove(node)
		shared = slices.DeleteFunc(shared, func(name string) bool { return !slices.Contains(own, name) })
	}
	if len(shared) == 0 {
		return ""
	}
	return shared[0]
}

func (t *Topology) switchesAbove(node string) []string {
	var path []string
	for name := t.Switch(node); name != "" && !slices.Contains(path, name); name = t.uplinks[name] {
		path = append(path, name)
	}
	return path
}
