package topology

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Point is a place in a 3-D torus: X, Y and Z.
type Point [3]int

// addTorus places nodes in the order listed, with X changing fastest and Z slowest.
func (t *Topology) addTorus(dimensions string, nodes []string) error {
	var size Point
	sides := strings.Split(strings.ToLower(dimensions), "x")
	for axis := range min(len(sides), len(size)) {
		if side, err := strconv.ParseUint(sides[axis], 10, 16); err == nil {
			size[axis] = int(side)
		}
	}
	switch places := size[0] * size[1] * size[2]; {
	case len(sides) != len(size) || places == 0:
		return errors.New("expected three sizes, as in Torus=8x4x4 Nodes=nid[000-127]")
	case places != len(nodes):
		return fmt.Errorf("a torus of %s has %d places, but %d nodes are listed", dimensions, places, len(nodes))
	case len(t.points) > 0:
		return errors.New("a torus is already on an earlier line")
	}
	for i, node := range nodes {
		t.points[node] = Point{i % size[0], i / size[0] % size[1], i / size[0] / size[1]}
	}
	return nil
}

// Point returns a node's place in the torus, if it has one. On a BlueGene/L or P the places are
// midplanes, and whatever lies inside a midplane has its place.
func (t *Topology) Point(node string) (p Point, known bool) {
	if t != nil && len(t.points) > 0 {
		p, known = t.points[node]
		return p, known
	}
	place := t.Place(node)
	if !IsLocation(place) || len(place) < midplaneLength {
		return p, false
	}
	names := t.schedulerNamesOf(place)
	if len(names) == 0 || len(names[0]) < len(p) {
		return p, false
	}
	for axis, digit := range names[0][len(names[0])-len(p):] {
		value, err := strconv.ParseUint(string(digit), 36, 8)
		if err != nil {
			return p, false
		}
		p[axis] = int(value)
	}
	return p, true
}
