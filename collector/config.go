package collector

import "github.com/spf13/pflag"

// Config says what a live collector reads.
type Config struct {
	Cluster string
	// Node is this machine's name, which owns the lines that name no host.
	Node string
	// Zone is the zone of stamps that state none.
	Zone string
	// StateDir holds the checkpoints and the spool.
	StateDir   string
	SpoolLimit int64
}

// AddFlags declares the flags that `inquest collect`, `inquest up` and `inquest-collect` share.
func (c *Config) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.StateDir, "state", "", "`folder` for checkpoints and the spool (default: collector, in the data folder)")
}
