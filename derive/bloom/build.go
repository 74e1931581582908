package bloom

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/inquest-hpc/inquest/derive/pass"
	"github.com/inquest-hpc/inquest/internal/times"
	"github.com/inquest-hpc/inquest/store"
)

const (
	// leastLines is the size of an hour from which a filter saves more than it costs.
	leastLines = 1000
	// A block with more lines would have a search read more than two of the table's granules.
	mostBlockLines = 16384
	// mostHeldBlocks bounds the memory of a large hour to 16 MB, and twice that again to send them.
	mostHeldBlocks = 512
)

// hourBuilder divides an hour's lines into blocks. Their order affects only how narrow the blocks are.
type hourBuilder struct {
	row hourRow
	// held are the last blocks, which are not stored yet.
	held []*filter
	// open counts the lines of the last block, and is 0 if that takes no more.
	open int
}

func (h *hourBuilder) add(node, message []byte) {
	first, last := h.row.FirstNodes, h.row.LastNodes
	switch at := len(first) - 1; {
	case h.open == 0 || h.open >= leastLines && string(node) < first[at]:
		name := string(node)
		h.row.FirstNodes, h.row.LastNodes = append(first, name), append(last, name)
		h.held, h.open = append(h.held, new(filter)), 0
		h.row.Summary.Blocks++
	case string(node) > last[at]:
		last[at] = string(node)
	case string(node) < first[at]:
		first[at] = string(node)
	}
	block := h.held[len(h.held)-1]
	block.add(message)
	h.open++
	if h.open >= mostBlockLines || h.open%256 == 0 && block.full() {
		h.open = 0
	}
}

// buildHours stores the filters of some hours, and then the rows that vouch for them.
func buildHours(ctx context.Context, p *pass.Pass, hours []summary, expires time.Time) error {
	builders, large := make([]*hourBuilder, len(hours)), map[int64]*hourBuilder{}
	var starts []int64
	for i, hour := range hours {
		hour.Version, hour.Due = 2*p.Version+1, times.Always.Until
		builders[i] = &hourBuilder{row: hourRow{Cluster: p.Cluster, Summary: hour}}
		if hour.Lines >= leastLines {
			// Lines outlive their filter if their retention is raised.
			builders[i].row.Summary.Due = expires.Add(24 * time.Hour)
			large[hour.Hour.Unix()], starts = builders[i], append(starts, hour.Hour.Unix())
		}
	}
	if len(starts) > 0 {
		var current *hourBuilder
		err := readLines(ctx, p, starts, func(hour int64, node, message []byte) error {
			if current == nil || current.row.Summary.Hour.Unix() != hour {
				if current = large[hour]; current == nil {
					return errors.New("a line of another hour came")
				}
			}
			current.add(node, message)
			if current.open == 0 && len(current.held) >= mostHeldBlocks {
				return storeSlices(ctx, p, []*hourBuilder{current}, expires)
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("filtering lines: %w", err)
		}
	}
	if err := storeSlices(ctx, p, builders, expires); err != nil {
		return err
	}
	rows := make([]hourRow, len(builders))
	for i, builder := range builders {
		rows[i] = builder.row
	}
	return store.Insert(ctx, p.DB, "bloom_hours", rows)
}

// readLines includes replays and hidden copies, since those can be shown again. Visit must not keep its bytes.
func readLines(ctx context.Context, p *pass.Pass, hours []int64, visit func(hour int64, node, message []byte) error) error {
	// Read part by part, each block would span many more nodes than it has lines of, and a search would read them all.
	const inKeyOrder = " ORDER BY cluster, toStartOfHour(ts), node"
	body, err := p.DB.Stream(ctx, "RowBinary", "SELECT toUInt32(toStartOfHour(ts)), node, message FROM stored_logs WHERE "+inHours+inKeyOrder,
		store.Args{"cluster": p.Cluster, "hours": hours})
	if err != nil {
		return err
	}
	defer body.Close()
	const longestRow = 16 << 20
	rows := bufio.NewScanner(body)
	rows.Buffer(make([]byte, 256<<10), longestRow)
	var node, message []byte
	rows.Split(func(data []byte, atEOF bool) (size int, row []byte, err error) {
		if node, size = cutString(data, 4); size > 0 {
			message, size = cutString(data, size)
		}
		if size > 0 {
			return size, data[:size], nil
		} else if atEOF && len(data) > 0 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return 0, nil, nil
	})
	for rows.Scan() {
		if err := visit(int64(binary.LittleEndian.Uint32(rows.Bytes())), node, message); err != nil {
			return err
		}
	}
	return rows.Err()
}

// cutString returns the string at a place in data and its end, which is 0 if data lacks some of it.
func cutString(data []byte, at int) (text []byte, end int) {
	length, size := binary.Uvarint(data[min(at, len(data)):])
	if size <= 0 || length > uint64(len(data)-at-size) {
		return nil, 0
	}
	end = at + size + int(length)
	return data[at+size : end], end
}

type sliceRow struct {
	Cluster    string    `ch:"cluster"`
	Slice      uint32    `ch:"slice"`
	Hour       time.Time `ch:"hour"`
	FirstBlock uint32    `ch:"first_block"`
	Cells      string    `ch:"cells"`
	Expires    time.Time `ch:"expires"`
	Version    uint64    `ch:"version"`
}

// storeSlices writes and drops the blocks that the builders hold.
func storeSlices(ctx context.Context, p *pass.Pass, builders []*hourBuilder, expires time.Time) error {
	var rows []sliceRow
	var cells []byte
	for _, h := range builders {
		if len(h.held) == 0 {
			continue
		}
		of := h.row.Summary
		for slice := range uint32(sliceCount) {
			cells = cells[:0]
			for cell := slice * cellsPerSlice; cell < (slice+1)*cellsPerSlice; cell++ {
				for _, f := range h.held {
					cells = binary.LittleEndian.AppendUint32(cells, f[cell])
				}
			}
			rows = append(rows, sliceRow{p.Cluster, slice, of.Hour, of.Blocks - uint32(len(h.held)), string(cells), expires, of.Version})
		}
		h.held = nil
	}
	return store.Insert(ctx, p.DB, "bloom_slices", rows)
}
