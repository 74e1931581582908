// Package metricblock gathers samples and encodes them as a Native block.
package metricblock

import (
	"math"
	"slices"
	"strings"

	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store/internal/native"
)

// Samples is a batch of samples. It copies all that it is given. Its zero value is ready.
type Samples struct {
	rows, spare []row
	rounds      []round

	clusters, nodes, names, devices, jobs native.Dictionary
}

type row struct {
	value, wrap              float64
	round, name, device, job uint32
}

type round struct {
	micros        int64
	stream        uint64
	cluster, node uint32
	// boot is as Native has a UUID: each half reversed.
	boot schemas.BootID
}

// Len is the number of samples held.
func (s *Samples) Len() int { return len(s.rows) }

// Size is roughly the memory that they take, here and encoded, in bytes.
func (s *Samples) Size() int { return 128*len(s.rows) + 40*len(s.rounds) }

// Add appends the samples of one chunk.
func (s *Samples) Add(chunk *schemas.Rows) {
	for _, r := range chunk.Rounds {
		slices.Reverse(r.Boot[:8])
		slices.Reverse(r.Boot[8:])
		index := uint32(len(s.rounds))
		s.rounds = append(s.rounds, round{r.Micros, chunk.Header.Stream, s.clusters.Key(chunk.Header.Cluster), s.nodes.Key(r.Node), r.Boot})
		for i := r.First; i < r.End; i++ {
			sample := &chunk.Samples[i]
			s.rows = append(s.rows, row{sample.Value, sample.Wrap, index, s.names.Key(sample.Name), s.devices.Key(sample.Device), s.jobs.Key(sample.JobID)})
		}
	}
}

// Encode fills block with the rows of stored_metrics.
func (s *Samples) Encode(block *native.Block) {
	s.sort()
	rows, rounds := s.rows, s.rounds
	block.Start(10, len(rows))
	block.LowCardinality("cluster", &s.clusters, func(i int) uint32 { return rounds[rows[i].round].cluster })
	block.Uint64("ts", native.Time, func(i int) uint64 { return uint64(rounds[rows[i].round].micros) })
	block.LowCardinality("node", &s.nodes, func(i int) uint32 { return rounds[rows[i].round].node })
	block.LowCardinality("name", &s.names, func(i int) uint32 { return rows[i].name })
	block.LowCardinality("device", &s.devices, func(i int) uint32 { return rows[i].device })
	block.LowCardinality("job_id", &s.jobs, func(i int) uint32 { return rows[i].job })
	block.Uint64("value", "Float64", func(i int) uint64 { return math.Float64bits(rows[i].value) })
	block.Uint64("wrap", "Float64", func(i int) uint64 { return math.Float64bits(rows[i].wrap) })
	block.Uint64("stream", "UInt64", func(i int) uint64 { return rounds[rows[i].round].stream })
	block.Column("boot_id", "UUID")
	for i := range rows {
		block.Bytes = append(block.Bytes, rounds[rows[i].round].boot[:]...)
	}
}

// sort puts the rows in the table's order in linear time, last key first, which spares ClickHouse
// its comparison sort. Rounds arrive in order of time; if some do not, ClickHouse sorts after all.
func (s *Samples) sort() {
	s.sortBy(&s.jobs, func(r *row) uint32 { return r.job })
	s.sortBy(&s.devices, func(r *row) uint32 { return r.device })
	s.sortBy(&s.nodes, func(r *row) uint32 { return s.rounds[r.round].node })
	s.sortBy(&s.names, func(r *row) uint32 { return r.name })
	s.sortBy(&s.clusters, func(r *row) uint32 { return s.rounds[r.round].cluster })
}

// sortBy is a stable counting sort by the words that key stands for.
func (s *Samples) sortBy(words *native.Dictionary, key func(*row) uint32) {
	var next []int
	var used []uint32
	for i := range s.rows {
		k := key(&s.rows[i])
		for int(k) >= len(next) {
			next = append(next, 0)
		}
		if next[k]++; next[k] == 1 {
			used = append(used, k)
		}
	}
	if len(used) < 2 {
		return
	}
	slices.SortFunc(used, func(a, b uint32) int { return strings.Compare(words.Word(a), words.Word(b)) })
	total := 0
	for _, k := range used {
		next[k], total = total, total+next[k]
	}
	s.spare = slices.Grow(s.spare[:0], len(s.rows))[:len(s.rows)]
	for i := range s.rows {
		k := key(&s.rows[i])
		s.spare[next[k]] = s.rows[i]
		next[k]++
	}
	s.rows, s.spare = s.spare, s.rows
}

// Reset empties the batch, keeping its memory.
func (s *Samples) Reset() {
	s.rows, s.rounds = s.rows[:0], s.rounds[:0]
	for _, d := range []*native.Dictionary{&s.clusters, &s.nodes, &s.names, &s.devices, &s.jobs} {
		d.Reset()
	}
}
