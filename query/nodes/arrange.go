package nodes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/inquest-hpc/inquest/query/api"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/schemas/hostlist"
	"github.com/inquest-hpc/inquest/schemas/topology"
)

// arrange groups nodes, which are in order of name, by rack or by plane.
func arrange(nodes []api.MapNode, layout *topology.Topology, by string, additive bool) (chosen string, torus bool, groups []api.MapGroup) {
	inTorus := 0
	for _, node := range nodes {
		if _, placed := layout.Point(node.Name); placed {
			// The chips of a BlueGene have places too, but only a map of racks can show them.
			if torus = true; topology.Enclosing(node.Name) == nil {
				inTorus++
			}
		}
	}
	if torus && (by == "plane" || by == "" && 2*inTorus > len(nodes)) {
		groups, rest := planes(nodes, layout, additive)
		return "plane", true, append(groups, byName(rest)...)
	}
	groups, rest := racks(nodes, layout)
	return "rack", torus, append(groups, byName(rest)...)
}

func racks(nodes []api.MapNode, layout *topology.Topology) (groups []api.MapGroup, rest []api.MapNode) {
	members := map[string][]api.MapNode{}
	// A rack's nodes mostly follow each other, and then need no copying.
	for len(nodes) > 0 {
		rack, end := layout.Rack(nodes[0].Name), 1
		for end < len(nodes) && layout.Rack(nodes[end].Name) == rack {
			end++
		}
		if members[rack] == nil {
			members[rack] = slices.Clip(nodes[:end])
		} else {
			members[rack] = append(members[rack], nodes[:end]...)
		}
		nodes = nodes[end:]
	}
	groups = []api.MapGroup{}
	for _, rack := range slices.SortedFunc(maps.Keys(members), hostlist.Compare) {
		if rack != "" {
			groups = append(groups, api.MapGroup{Name: rack, Placed: true, Nodes: members[rack]})
		}
	}
	return groups, members[""]
}

func planes(nodes []api.MapNode, layout *topology.Topology, additive bool) (groups []api.MapGroup, rest []api.MapNode) {
	cells, columns, depth := map[[3]int]api.MapNode{}, 0, 0
	for _, node := range nodes {
		point, placed := layout.Point(node.Name)
		if !placed {
			rest = append(rest, node)
			continue
		}
		if outer := topology.Enclosing(node.Name); len(outer) > 1 {
			node.Name = outer[len(outer)-2]
		}
		if earlier, shared := cells[point]; shared {
			node = merge(earlier, node, additive)
		}
		cells[point], columns, depth = node, max(columns, point[0]+1), max(depth, point[2]+1)
	}
	groups = make([]api.MapGroup, depth)
	for point, node := range cells {
		node.Cell = point[1]*columns + point[0]
		groups[point[2]].Nodes = append(groups[point[2]].Nodes, node)
	}
	for z := range groups {
		groups[z].Name, groups[z].Placed, groups[z].Columns = fmt.Sprintf("Z=%d", z), true, columns
		slices.SortFunc(groups[z].Nodes, func(a, b api.MapNode) int { return a.Cell - b.Cell })
	}
	return slices.DeleteFunc(groups, func(g api.MapGroup) bool { return len(g.Nodes) == 0 }), rest
}

var severities = []schemas.Severity{schemas.SeverityWarning, schemas.SeverityError, schemas.SeverityFatal}

// merge gives a midplane the worst of its parts, and the later name, which is the scheduler's if it has one.
func merge(a, b api.MapNode, additive bool) api.MapNode {
	if worse(a.State, b.State) {
		b.State, b.Reason = a.State, a.Reason
	}
	if slices.Index(severities, a.Severity) > slices.Index(severities, b.Severity) {
		b.Severity = a.Severity
	}
	switch {
	case a.Value == nil:
	case b.Value != nil && additive:
		b.Value = new(*a.Value + *b.Value)
	case b.Value == nil || *a.Value > *b.Value:
		b.Value = a.Value
	}
	return b
}

// byName groups nodes that have no place by the letters that their names start with, in at most
// about a hundred parts. The few odd hosts of a cluster share one group.
func byName(nodes []api.MapNode) (groups []api.MapGroup) {
	const fewest = 4
	size := 32
	for size*100 < len(nodes) {
		size *= 2
	}
	family := func(node api.MapNode) string {
		return node.Name[:strings.IndexAny(node.Name+"0", "0123456789")]
	}
	var odd []api.MapNode
	for len(nodes) > 0 {
		end := slices.IndexFunc(nodes, func(node api.MapNode) bool { return family(node) != family(nodes[0]) })
		if end < 0 {
			end = len(nodes)
		}
		if end < fewest {
			odd = append(odd, nodes[:end]...)
		} else {
			for part := range slices.Chunk(nodes[:end], size) {
				groups = append(groups, api.MapGroup{Name: part[0].Name + "…", Nodes: part})
			}
		}
		nodes = nodes[end:]
	}
	if len(odd) > 0 {
		groups = append(groups, api.MapGroup{Name: "others", Nodes: odd})
	}
	return groups
}
