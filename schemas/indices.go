package schemas

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/schemas/internal/indices"
)

// IndexFamily is the monthly search indices of one kind of document, and their template.
type IndexFamily = indices.Family

// The index families.
const (
	LogIndices     = indices.Logs
	EventIndices   = indices.Events
	JobIndices     = indices.Jobs
	NodeSetIndices = indices.NodeSets
)

// IndexFamilies lists every index family.
func IndexFamilies() []IndexFamily { return indices.Families }

// IndexName names the family's index for an event time.
func IndexName(family IndexFamily, t time.Time) string {
	return family.Name() + t.UTC().Format("-2006.01")
}

// MostInlineNodes is the most nodes that a link spells out. A larger run has a node set document.
const MostInlineNodes = 64

// NodeSetID identifies a node set document by its content.
func NodeSetID(nodes []string) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(nodes)), "\n")))
	return hex.EncodeToString(sum[:12])
}
