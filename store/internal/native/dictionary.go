package native

import (
	"slices"
	"strings"
)

// Dictionary numbers the distinct values of a column. The empty string is 0. Its zero value is ready.
type Dictionary struct {
	keys  map[string]uint32
	words []string
	// last is the key most recently asked for, which most columns ask for again.
	last uint32
}

func (d *Dictionary) init() {
	if d.keys == nil {
		d.keys, d.words = map[string]uint32{}, []string{""}
	}
}

// Key returns the number of word, copying it if it is new.
func (d *Dictionary) Key(word string) uint32 {
	if word == "" {
		return 0
	}
	if d.last != 0 && d.words[d.last] == word {
		return d.last
	}
	key, known := d.keys[word]
	if !known {
		d.init()
		key, word = uint32(len(d.words)), strings.Clone(word)
		d.keys[word], d.words = key, append(d.words, word)
	}
	d.last = key
	return key
}

// Word is the inverse of Key.
func (d *Dictionary) Word(key uint32) string {
	if key == 0 {
		return ""
	}
	return d.words[key]
}

// Ranks gives, by key, each word's place in byte order.
func (d *Dictionary) Ranks() []uint32 {
	d.init()
	ranks := make([]uint32, len(d.words))
	for rank, word := range slices.Sorted(slices.Values(d.words)) {
		ranks[d.keys[word]] = uint32(rank)
	}
	return ranks
}

// Reset forgets every word, keeping the memory.
func (d *Dictionary) Reset() {
	d.init()
	clear(d.keys)
	d.words, d.last = d.words[:1], 0
}
