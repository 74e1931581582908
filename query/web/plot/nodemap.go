package plot

import (
	"html/template"
	"maps"
	"math"
	"slices"

	"github.com/inquest-hpc/inquest/query/text"
	"github.com/inquest-hpc/inquest/query/web/view"
)

// MostLinkedCells is the most nodes to draw as links. A larger map links only its groups,
// and draws each colour as one path, which keeps it quick at any size.
const MostLinkedCells = 4096

// Group is a rack or a plane.
type Group struct {
	Mark
	Name string
	// Columns is fixed for a plane, and 0 where any shape will do.
	Columns int
	// Cells are in rows. One with no tone is a hole.
	Cells []Cell
}

// Cell is a node. Glyph is a sign that repeats what its colour says.
type Cell struct {
	Mark
	Glyph string
}

// The map's canvas, in units that are about a pixel.
const (
	mapWidth     = 1360.0
	mapHeight    = 640.0
	largestPitch = 34.0
	nameHeight   = 20.0
	nameLetter   = 7.0
)

// floor is the places of a map's groups.
type floor struct {
	pitch, height float64
	tiles         []tile
	named         bool
}

type tile struct {
	x, y          float64
	columns, rows int
}

// arrange finds the largest cells with which the groups fit.
func arrange(groups []Group) floor {
	sizes := make([]int, len(groups))
	for i, g := range groups {
		sizes[i] = len(g.Cells)
	}
	slices.Sort(sizes)
	// Racks stand upright, twice as high as wide. A few are laid down, to use the page's width.
	shape := 2.0
	if len(groups) < 6 {
		shape = float64(len(groups)) / 6
	}
	rows := int(math.Ceil(math.Sqrt(shape * float64(sizes[len(sizes)*3/4]))))
	var best floor
	for pitch := largestPitch; pitch > 0.5; pitch *= 0.97 {
		f := shelve(groups, rows, pitch)
		// A small machine gets one row of racks, if that leaves its cells easy to hit.
		if oneRow := f.tiles[len(f.tiles)-1].y == f.tiles[0].y; oneRow && f.height <= mapHeight {
			return f
		} else if best.tiles == nil && f.height <= mapHeight {
			best = f
		}
		if best.tiles != nil && pitch < 18 {
			return best
		}
	}
	return shelve(groups, rows, 0.5)
}

// shelve sets the groups out from left to right, in as many rows as they need.
func shelve(groups []Group, rows int, pitch float64) floor {
	f := floor{pitch: pitch, tiles: make([]tile, len(groups)), named: len(groups) <= 128}
	gap, above := max(0.6*pitch, 1.5), 0.0
	if f.named {
		gap, above = max(gap, 8), nameHeight
	}
	x, y := 0.0, above
	for i, g := range groups {
		t := tile{columns: g.Columns}
		if t.columns == 0 {
			t.columns = min((len(g.Cells)+rows-1)/rows, int(mapWidth/pitch))
		}
		t.rows = (len(g.Cells) + t.columns - 1) / t.columns
		width := float64(t.columns) * pitch
		if f.named {
			width = max(width, nameLetter*float64(min(len(g.Name), 8)))
		}
		if x > 0 && x+width > mapWidth {
			x, y = 0, f.height+gap+above
		}
		t.x, t.y = x, y
		f.tiles[i], x, f.height = t, x+width+gap, max(f.height, y+float64(t.rows)*pitch)
	}
	return f
}

// NodeMap draws groups of nodes. There must be a group, and each must have a cell.
func NodeMap(groups []Group, linkCells bool) template.HTML {
	f := arrange(groups)
	var m markup
	m.add(`<div class="map" role="group" aria-label="Map of the nodes; the arrow keys move in it" tabindex="0"><svg viewBox="-1 -1 %.0f %.0f">`, mapWidth+2, f.height+2)
	if !linkCells {
		f.drawRuns(&m, groups)
	}
	for i, g := range groups {
		t := f.tiles[i]
		if f.named {
			room := max(int(float64(t.columns)*f.pitch/nameLetter), 8)
			m.add(`<text class="name" x="%.1f" y="%.1f">%s</text>`, t.x, t.y-7, text.Shorten(text.Clean(g.Name), room))
		}
		if g.Columns > 0 && linkCells {
			m.add(`<rect class="plane" x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="4"/>`, t.x, t.y, (float64(t.columns)-0.1)*f.pitch, (float64(t.rows)-0.1)*f.pitch)
		}
		if linkCells {
			f.drawCells(&m, t, g.Cells)
			continue
		}
		m.open("", g.Mark)
		m.add(`<rect class="group" x="%.1f" y="%.1f" width="%.1f" height="%.1f"/></a>`, t.x, t.y, float64(t.columns)*f.pitch, float64(t.rows)*f.pitch)
	}
	m.add(`</svg></div>`)
	return m.html()
}

func (f floor) drawCells(m *markup, t tile, cells []Cell) {
	side := f.pitch - max(f.pitch/10, 1)
	m.add(`<g data-columns="%d">`, t.columns)
	for i, cell := range cells {
		if cell.Tone == "" {
			continue
		}
		x, y := t.x+float64(i%t.columns)*f.pitch, t.y+float64(i/t.columns)*f.pitch
		m.open("node", cell.Mark)
		m.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1[3]f" rx="%.1f"/>`, x, y, side, side/7)
		if cell.Glyph != "" {
			m.add(`<g transform="translate(%.1f %.1f) scale(%.2f)"><text class="glyph">%s</text></g>`, x+side/2, y+side/2, max(side/20, 0.8), cell.Glyph)
		}
		m.add(`</a>`)
	}
	m.add(`</g>`)
}

// drawRuns draws neighbours of one colour as one stroke. A cell with a glyph is trouble, and is
// drawn larger and last, since one among a hundred thousand would otherwise be lost.
func (f floor) drawRuns(m *markup, groups []Group) {
	ordinary, trouble := map[view.Tone]*markup{}, map[view.Tone]*markup{}
	for i, g := range groups {
		t := f.tiles[i]
		for at := 0; at < len(g.Cells); {
			cell, length, paths := g.Cells[at], 1, ordinary
			for at+length < len(g.Cells) && (at+length)%t.columns > 0 && g.Cells[at+length].Tone == cell.Tone {
				length++
			}
			if cell.Glyph != "" {
				paths = trouble
			}
			if paths[cell.Tone] == nil {
				paths[cell.Tone] = &markup{}
			}
			paths[cell.Tone].addStroke(t.x+float64(at%t.columns)*f.pitch, t.y+(float64(at/t.columns)+0.5)*f.pitch, float64(length)*f.pitch)
			at += length
		}
	}
	delete(ordinary, "")
	for _, tone := range slices.Sorted(maps.Keys(ordinary)) {
		m.add(`<path class="runs t-%s" stroke-width="%.2f" d="%s"/>`, tone, f.pitch+0.1, ordinary[tone].html())
	}
	for _, tone := range slices.Sorted(maps.Keys(trouble)) {
		m.add(`<path class="runs t-%s" stroke-width="%.2f" d="%s"/>`, tone, max(f.pitch, 5), trouble[tone].html())
	}
}
