package hostlist

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Sort orders names as Fold lists them: n9 comes before n10, and r2n1 before r10n1.
func Sort(names []string) {
	next := 0
	for _, f := range families(names) {
		for _, member := range f.members {
			names[next] = member.name
			next++
		}
	}
}

// family is the names that differ only in their final number.
type family struct {
	prefix  string
	members []numbered
}

// numbered is a name with its final number, if it has one. In a family, the longer name has the wider number.
type numbered struct {
	name   string
	number uint64
}

func splitNumber(name string) (prefix string, number uint64) {
	prefix = strings.TrimRight(name, "0123456789")
	if prefix == name {
		return name, 0
	}
	number, err := strconv.ParseUint(name[len(prefix):], 10, 63)
	if err != nil {
		return name, 0
	}
	return prefix, number
}

func compareNumbered(a, b numbered) int {
	if len(a.name) != len(b.name) {
		return len(a.name) - len(b.name)
	}
	return cmp.Compare(a.number, b.number)
}

// families sorts numbers and not names, which on a large machine is several times as fast.
func families(names []string) []family {
	byPrefix := map[string]*family{}
	var last *family
	for _, name := range names {
		prefix, number := splitNumber(name)
		if last == nil || last.prefix != prefix {
			if byPrefix[prefix] == nil {
				byPrefix[prefix] = &family{prefix: prefix}
			}
			last = byPrefix[prefix]
		}
		last.members = append(last.members, numbered{name, number})
	}
	all := make([]family, 0, len(byPrefix))
	for _, prefix := range slices.SortedFunc(maps.Keys(byPrefix), Compare) {
		slices.SortFunc(byPrefix[prefix].members, compareNumbered)
		all = append(all, *byPrefix[prefix])
	}
	return all
}

// Compare puts r2n before r10n, by comparing runs of digits by length first.
func Compare(a, b string) int {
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
