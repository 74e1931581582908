package schemas

import "time"

// Stream is a row of the streams table: how a file or input was first read. Time and node are part
// of a stored line's key, so reading the stream another way would store its lines twice.
type Stream struct {
	Cluster string `ch:"cluster" json:"cluster"`
	ID      uint64 `ch:"stream" json:"stream,string"`
	// Head is the hash of the first line. Marks, the running hash after each of the first lines,
	// tell apart files that share it.
	Head  uint64   `ch:"head" json:"-"`
	Marks []uint32 `ch:"marks" json:"-"`

	Source  string `ch:"source" json:"source"`
	Format  string `ch:"format" json:"format"`
	Columns string `ch:"columns" json:"columns,omitempty"`
	Node    string `ch:"node" json:"node,omitempty"`
	Zone    string `ch:"zone" json:"zone"`
	// FirstStamp is the time given to the first stamp, if that had no year.
	FirstStamp *time.Time `ch:"first_stamp" json:"first_stamp,omitempty"`
	Boot       *time.Time `ch:"boot" json:"boot,omitempty"`
	Origin     string     `ch:"origin" json:"-"`

	// Lines is how many lines import has stored, and Partial whether the last had no line end.
	Lines   uint64 `ch:"lines" json:"lines"`
	Partial bool   `ch:"partial" json:"-"`
	Version uint64 `ch:"version" json:"-"`
}
