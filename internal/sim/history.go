package sim

import (
	_ "embed"
	"strings"
)

//go:embed history.sql
var historySQL string

// HistorySQL returns statements that fill a store with runs, coverage and events, far faster than
// the pipeline could. They are for benchmarks of questions, and take @days, @nodes and @start.
// The first makes the runs. The nodes are cn10000 and onwards.
func HistorySQL() []string { return strings.Split(historySQL, ";\n") }
