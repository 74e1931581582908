package catalogue

import "strings"

// The prefilter reads one gram of four bytes at every fourth byte of a line. A key of at least
// seven bytes covers one such gram wherever it lies, so each key is filed under four grams.
// The reads do not depend on one another, which makes this several times faster than an automaton.
const (
	gramSize = 4
	minKey   = 2*gramSize - 1
	hashBits = 16
)

// prefilter finds which of many literals occur in a line.
type prefilter struct {
	maybe [1 << hashBits / 64]uint64
	grams map[uint32][]gramUse
	keys  map[string]*key
}

// key is a literal, with the candidates that it selects.
type key struct {
	text       string
	candidates []int
}

// gramUse says that a gram occurs at this offset of a key.
type gramUse struct {
	key    *key
	offset int
}

func newPrefilter() *prefilter {
	return &prefilter{grams: map[uint32][]gramUse{}, keys: map[string]*key{}}
}

// add makes a literal of at least minKey bytes select a candidate.
func (f *prefilter) add(literal string, candidate int) {
	k := f.keys[literal]
	if k == nil {
		k = &key{text: literal}
		f.keys[literal] = k
		start := rarestWindow(literal)
		for offset := start; offset < start+gramSize; offset++ {
			gram := gramAt(literal[offset:])
			f.maybe[hashGram(gram)/64] |= 1 << (hashGram(gram) % 64)
			f.grams[gram] = append(f.grams[gram], gramUse{k, offset})
		}
	}
	k.candidates = append(k.candidates, candidate)
}

// scan sets the bit of each candidate that text selects.
func (f *prefilter) scan(text string, selected []uint64) {
	for rest := text; len(rest) >= gramSize; rest = rest[gramSize:] {
		if hash := hashGram(gramAt(rest)); f.maybe[hash/64]&(1<<(hash%64)) != 0 {
			f.confirm(text, len(text)-len(rest), selected)
		}
	}
}

func (f *prefilter) confirm(text string, at int, selected []uint64) {
	for _, use := range f.grams[gramAt(text[at:])] {
		if at >= use.offset && strings.HasPrefix(text[at-use.offset:], use.key.text) {
			for _, candidate := range use.key.candidates {
				selected[candidate/64] |= 1 << (candidate % 64)
			}
		}
	}
}

func gramAt(s string) uint32 {
	_ = s[3]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

func hashGram(gram uint32) uint32 { return gram * 0x9e3779b1 >> (32 - hashBits) }

// rarestWindow returns the start of the minKey bytes that ordinary lines are least likely to hold.
func rarestWindow(literal string) (best int) {
	const common = " etaoinsrdlc0:"
	fewest := minKey + 1
	for start := range len(literal) - minKey + 1 {
		n := 0
		for i := start; i < start+minKey; i++ {
			if strings.IndexByte(common, literal[i]) >= 0 {
				n++
			}
		}
		if n < fewest {
			best, fewest = start, n
		}
	}
	return best
}
