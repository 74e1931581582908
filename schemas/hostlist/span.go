package hostlist

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// span is one item between a bracket's commas: a range of numbers, or a box if box is set.
type span struct {
	size  int
	first uint64
	// width is the length of the first number as written, to which all are padded.
	width int
	box   *box
}

func parseBracket(prefix, body string) ([]span, error) {
	// Only beside a box or after a BlueGene prefix is 01A a midplane rather than a typing error.
	midplanes := strings.Contains(body, "x") || isBlueGenePrefix(prefix)
	spans := make([]span, 0, strings.Count(body, ",")+1)
	for item := range strings.SplitSeq(body, ",") {
		item = strings.TrimSpace(item)
		s, err := parseRange(item)
		if errors.Is(err, errNotARange) && midplanes {
			s, err = parseBox(item)
		}
		if err != nil {
			return nil, fmt.Errorf("%q %w", abridge(item), err)
		}
		spans = append(spans, s)
	}
	return spans, nil
}

var (
	errNotARange = errors.New("is not a number, a range such as 01-16 or a box such as 000x133")
	errBackwards = errors.New("runs backwards; write the lower end first")
)

func parseRange(item string) (span, error) {
	low, high, isRange := strings.Cut(item, "-")
	if !isRange {
		high = low
	}
	first, lowErr := strconv.ParseUint(low, 10, 64)
	last, highErr := strconv.ParseUint(high, 10, 64)
	switch err := errors.Join(lowErr, highErr); {
	case errors.Is(err, strconv.ErrSyntax):
		return span{}, errNotARange
	case err != nil:
		return span{}, fmt.Errorf("holds too large a number; %w", ErrTooMany)
	case last < first:
		return span{}, errBackwards
	case last-first >= math.MaxInt:
		return span{}, fmt.Errorf("is too wide a range; %w", ErrTooMany)
	}
	return span{size: int(last-first) + 1, first: first, width: len(low)}, nil
}

func (s span) appendMember(name []byte, offset int) []byte {
	if s.box != nil {
		return s.box.appendPoint(name, s.box.member(offset))
	}
	return appendPadded(name, s.first+uint64(offset), s.width)
}

// widest is the length of the longest member.
func (s span) widest() int {
	if s.box != nil {
		return s.box.axes
	}
	return max(s.width, digitCount(s.first+uint64(s.size-1)))
}

func appendPadded(text []byte, number uint64, width int) []byte {
	for range width - digitCount(number) {
		text = append(text, '0')
	}
	return strconv.AppendUint(text, number, 10)
}

func digitCount(number uint64) int {
	count := 1
	for ; number >= 10; number /= 10 {
		count++
	}
	return count
}
