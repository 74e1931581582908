package hostlist

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Fold writes names as a short list, sorted and without repeats. Only a name's final number goes
// into brackets, which is the form that every version of Slurm accepts.
//
// BlueGene midplanes (bgl, bgp or bgq and three or four coordinates) are written as boxes. So are
// names with the prefix bg, which an ordinary cluster might use, if that is shorter.
func Fold(names []string) string {
	return fold(names, blueGenePrefixOf, func(prefix string) bool { return prefix != "bg" })
}

// FoldBoxes is Fold for a BlueGene with any prefix: the last axes characters of a name,
// three or four, are its coordinates.
func FoldBoxes(names []string, axes int) string {
	prefixOf := func(name string) (string, bool) {
		prefix := name[:max(len(name)-axes, 0)]
		return prefix, len(name) >= axes && isPoint(name[len(prefix):])
	}
	return fold(names, prefixOf, func(string) bool { return true })
}

func blueGenePrefixOf(name string) (string, bool) {
	for _, prefix := range blueGenePrefixes {
		if coordinates, found := strings.CutPrefix(name, prefix); found && isPoint(coordinates) {
			return prefix, true
		}
	}
	return "", false
}

func isPoint(text string) bool {
	_, ok := parsePoint(text, digitsOf(text))
	return ok
}

// machine identifies the names that can share a box.
type machine struct {
	prefix     string
	nameLength int
}

func fold(names []string, prefixOf func(string) (string, bool), alwaysBoxes func(prefix string) bool) string {
	plain := make([]string, 0, len(names))
	machines := map[machine][]string{}
	for _, name := range names {
		if prefix, ok := prefixOf(name); ok {
			key := machine{prefix, len(name)}
			machines[key] = append(machines[key], name)
		} else if name != "" {
			plain = append(plain, name)
		}
	}
	var entries []string
	for _, key := range slices.SortedFunc(maps.Keys(machines), compareMachines) {
		members := machines[key]
		slices.Sort(members)
		boxes := foldBoxes(key.prefix, members)
		if boxes != "" && (alwaysBoxes(key.prefix) || len(boxes) < len(foldRanges(members))) {
			entries = append(entries, boxes)
		} else {
			plain = append(plain, members...)
		}
	}
	if len(plain) > 0 {
		entries = append(entries, foldRanges(plain))
	}
	return strings.Join(entries, ",")
}

func compareMachines(a, b machine) int {
	return cmp.Or(strings.Compare(a.prefix, b.prefix), cmp.Compare(a.nameLength, b.nameLength))
}

func foldRanges(names []string) string {
	var text []byte
	for _, f := range families(names) {
		hosts := slices.CompactFunc(f.members, func(a, b numbered) bool { return compareNumbered(a, b) == 0 })
		if hosts[0].name == f.prefix && len(hosts) > 1 {
			text, hosts = append(append(text, f.prefix...), ','), hosts[1:]
		}
		if len(hosts) == 1 {
			text = append(text, hosts[0].name...)
		} else {
			text = appendBracket(append(text, f.prefix...), len(f.prefix), hosts)
		}
		text = append(text, ',')
	}
	return strings.TrimSuffix(string(text), ",")
}

func appendBracket(text []byte, prefixLength int, hosts []numbered) []byte {
	text = append(text, '[')
	for len(hosts) > 0 {
		first, size := hosts[0], 1
		for size < len(hosts) && hosts[size].number == first.number+uint64(size) &&
			len(hosts[size].name) == max(len(first.name), prefixLength+digitCount(hosts[size].number)) {
			size++
		}
		text = append(text, first.name[prefixLength:]...)
		if size > 1 {
			text = append(append(text, '-'), hosts[size-1].name[prefixLength:]...)
		}
		text, hosts = append(text, ','), hosts[size:]
	}
	text[len(text)-1] = ']'
	return text
}
