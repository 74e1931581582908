package hostlist

import (
	"slices"
	"strings"
)

// A BlueGene/L or P midplane has three coordinates and a Q midplane four, each one base-36 digit.
const (
	minAxes     = 3
	maxAxes     = 4
	upperDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerDigits = "0123456789abcdefghijklmnopqrstuvwxyz"
)

type point [maxAxes]uint8

// box is all the points between two corners.
type box struct {
	low, high point
	axes      int
	// digits is upperDigits as Slurm writes them, or lowerDigits for names that were normalised.
	digits string
}

func isBlueGenePrefix(prefix string) bool {
	return slices.Contains(blueGenePrefixes, prefix)
}

// blueGenePrefixes is in the order to try them, so that bgl000 is not read as bg and l000.
var blueGenePrefixes = []string{"bgl", "bgp", "bgq", "bg"}

func parsePoint(text, digits string) (p point, ok bool) {
	if len(text) < minAxes || len(text) > maxAxes {
		return p, false
	}
	for axis := range len(text) {
		value := strings.IndexByte(digits, text[axis])
		if value < 0 {
			return p, false
		}
		p[axis] = uint8(value)
	}
	return p, true
}

// digitsOf picks the letter case that coordinates are written in.
func digitsOf(text string) string {
	if text != strings.ToUpper(text) {
		return lowerDigits
	}
	return upperDigits
}

// parseBox reads 000x133, or the single midplane 01A.
func parseBox(item string) (span, error) {
	low, high := item, item
	if half := len(item) / 2; len(item) > maxAxes && len(item)%2 == 1 && item[half] == 'x' {
		low, high = item[:half], item[half+1:]
	}
	b := box{axes: len(low), digits: digitsOf(low + high)}
	var lowOK, highOK bool
	b.low, lowOK = parsePoint(low, b.digits)
	b.high, highOK = parsePoint(high, b.digits)
	if !lowOK || !highOK {
		return span{}, errNotARange
	}
	for axis := range b.axes {
		if b.low[axis] > b.high[axis] {
			return span{}, errBackwards
		}
	}
	return span{size: b.size(), box: &b}, nil
}

func (b *box) side(axis int) int { return int(b.high[axis]-b.low[axis]) + 1 }

func (b *box) size() int {
	size := 1
	for axis := range b.axes {
		size *= b.side(axis)
	}
	return size
}

// member returns the point at an offset, with the last axis turning fastest.
func (b *box) member(offset int) point {
	p := b.low
	for axis := b.axes - 1; axis >= 0; axis-- {
		p[axis] += uint8(offset % b.side(axis))
		offset /= b.side(axis)
	}
	return p
}

func (b *box) appendPoint(text []byte, p point) []byte {
	for _, value := range p[:b.axes] {
		text = append(text, b.digits[value])
	}
	return text
}

// grow extends b along each axis in turn, for as long as the next layer is all free, and
// takes those points out of free.
func (b *box) grow(free map[point]bool) {
	for axis := b.axes - 1; axis >= 0; axis-- {
		for {
			layer := *b
			layer.high[axis]++
			layer.low[axis] = layer.high[axis]
			if !layer.take(free) {
				break
			}
			b.high[axis]++
		}
	}
}

// take removes b's points from free if all of them are there.
func (b *box) take(free map[point]bool) bool {
	for offset := range b.size() {
		if !free[b.member(offset)] {
			return false
		}
	}
	for offset := range b.size() {
		delete(free, b.member(offset))
	}
	return true
}

// foldBoxes writes sorted names that end in coordinates as boxes. It returns "" if no box would
// hold two names, or if a name's coordinates are unreadable.
func foldBoxes(prefix string, names []string) string {
	axes, digits := len(names[0])-len(prefix), upperDigits
	if slices.ContainsFunc(names, func(name string) bool { return digitsOf(name[len(prefix):]) == lowerDigits }) {
		digits = lowerDigits
	}
	points, free := make([]point, len(names)), make(map[point]bool, len(names))
	for i, name := range names {
		p, ok := parsePoint(name[len(prefix):], digits)
		if !ok {
			return ""
		}
		points[i], free[p] = p, true
	}
	text, solid := []byte(prefix+"["), false
	for _, p := range points {
		b := box{low: p, high: p, axes: axes, digits: digits}
		if !b.take(free) {
			continue
		}
		b.grow(free)
		text = b.appendPoint(text, b.low)
		if b.high != b.low {
			text, solid = b.appendPoint(append(text, 'x'), b.high), true
		}
		text = append(text, ',')
	}
	if !solid {
		return ""
	}
	text[len(text)-1] = ']'
	return string(text)
}
