package hostlist

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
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

// numbered is a name split before its final number. A name with none has width 0.
type numbered struct {
	prefix string
	width  int
	number uint64
}

func splitNumber(name string) numbered {
	prefix := strings.TrimRight(name, "0123456789")
	if prefix == name {
		return numbered{prefix: name}
	}
	number, err := strconv.ParseUint(name[len(prefix):], 10, 63)
	if err != nil {
		return numbered{prefix: name}
	}
	return numbered{prefix, len(name) - len(prefix), number}
}

func compareNumbered(a, b numbered) int {
	if a.prefix != b.prefix {
		return compareNaturally(a.prefix, b.prefix)
	}
	return cmp.Or(cmp.Compare(a.width, b.width), cmp.Compare(a.number, b.number))
}

// compareNaturally puts r2n before r10n, by comparing runs of digits by length first.
func compareNaturally(a, b string) int {
	for a != "" && b != "" {
		aDigits, bDigits := leadingDigits(a), leadingDigits(b)
		step := 1
		if aDigits > 0 && bDigits > 0 {
			if aDigits != bDigits {
				return cmp.Compare(aDigits, bDigits)
			}
			step = aDigits
		}
		if order := strings.Compare(a[:step], b[:step]); order != 0 {
			return order
		}
		a, b = a[step:], b[step:]
	}
	return cmp.Compare(len(a), len(b))
}

func leadingDigits(text string) int {
	count := 0
	for count < len(text) && '0' <= text[count] && text[count] <= '9' {
		count++
	}
	return count
}

func foldRanges(names []string) string {
	hosts := make([]numbered, len(names))
	for i, name := range names {
		hosts[i] = splitNumber(name)
	}
	slices.SortFunc(hosts, compareNumbered)
	hosts = slices.Compact(hosts)

	var text []byte
	for len(hosts) > 0 {
		first, size := hosts[0], 1
		for first.width > 0 && size < len(hosts) && hosts[size].prefix == first.prefix {
			size++
		}
		text = append(text, first.prefix...)
		if size > 1 {
			text = appendBracket(text, hosts[:size])
		} else if first.width > 0 {
			text = appendPadded(text, first.number, first.width)
		}
		if hosts = hosts[size:]; len(hosts) > 0 {
			text = append(text, ',')
		}
	}
	return string(text)
}

func appendBracket(text []byte, hosts []numbered) []byte {
	text = append(text, '[')
	for len(hosts) > 0 {
		first, size := hosts[0], 1
		for size < len(hosts) && hosts[size].number == first.number+uint64(size) &&
			hosts[size].width == max(first.width, digitCount(hosts[size].number)) {
			size++
		}
		text = appendPadded(text, first.number, first.width)
		if size > 1 {
			text = appendPadded(append(text, '-'), hosts[size-1].number, first.width)
		}
		text, hosts = append(text, ','), hosts[size:]
	}
	text[len(text)-1] = ']'
	return text
}
