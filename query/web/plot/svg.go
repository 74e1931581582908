// Package plot draws figures as SVG. They carry classes and never styles, so that one drawing
// serves the light and the dark theme, under a policy that forbids inline styles.
package plot

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"

	"github.com/inquest-hpc/inquest/query/web/view"
)

// markup collects HTML.
type markup struct{ strings.Builder }

// add formats like Printf, and escapes every string. Only a template.HTML passes as it is.
func (m *markup) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = template.HTMLEscapeString(text)
		}
	}
	fmt.Fprintf(m, format, args...)
}

// addStroke adds a level line to a path, to a tenth of a unit. A large map has tens of thousands, for
// which add would be slow. No measure may be negative.
func (m *markup) addStroke(x, y, length float64) {
	text := make([]byte, 0, 32)
	for i, measure := range [...]float64{x, y, length} {
		tenths := int64(10*measure + 0.5)
		text = append(strconv.AppendInt(append(text, "M h"[i]), tenths/10, 10), '.', byte('0'+tenths%10))
	}
	m.Write(text)
}

func (m *markup) html() template.HTML { return template.HTML(m.String()) }

// Mark is what every shape in a figure has. Tip is its text for hovering and screen readers.
type Mark struct {
	Tone      view.Tone
	Tip, Href string
}

// open starts the element that holds a mark's shapes. The arrow keys reach it, and Tab does not.
func (m *markup) open(class string, mark Mark) {
	m.add(`<a class="%s t-%s" aria-label="%s"`, class, mark.Tone, mark.Tip)
	if mark.Href != "" {
		m.add(` href="%s" tabindex="-1"`, mark.Href)
	}
	m.WriteByte('>')
}
