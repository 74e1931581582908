// Package sim simulates a Slurm cluster from a seed. It writes the raw text that a site would
// have, syslog and sacct, and returns what really happened, against which answers can be scored.
package sim

import (
	"bufio"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// The sizes of cluster that can be simulated.
const (
	MinNodes = 16
	MaxNodes = 106_496
)

// Config describes a simulation. The same one always gives the same bytes.
type Config struct {
	Seed     uint64
	Nodes    int
	Start    time.Time
	Duration time.Duration
	// Lemons is how many nodes fail far more often than the rest.
	Lemons int
	// FaultRate is the mean of job-killing faults per 1,000 node-days on the other nodes.
	FaultRate float64
	// Outages is how many shared outages there are: of a file server, a switch or a rack's power.
	Outages int
	// Chatter is the mean time between a node's ordinary lines.
	Chatter time.Duration
}

// Month returns 30 days of 256 nodes, 3 of them lemons.
func Month(seed uint64) Config {
	return Config{
		Seed: seed, Nodes: 256, Start: DefaultStart, Duration: 30 * day,
		Lemons: 3, FaultRate: 6.5, Outages: 6, Chatter: 30 * time.Minute,
	}
}

// Validate refuses a Config that cannot be simulated.
func (c Config) Validate() error {
	switch {
	case c.Nodes < MinNodes || c.Nodes > MaxNodes:
		return fmt.Errorf("a simulated cluster has %d to %d nodes, not %d", MinNodes, MaxNodes, c.Nodes)
	case c.Duration <= 0 || c.Chatter <= 0 || c.FaultRate <= 0:
		return errors.New("a simulation needs a duration, a chatter interval and a fault rate above 0")
	case c.Lemons < 0 || c.Lemons > c.Nodes:
		return fmt.Errorf("%d of %d nodes cannot be lemons", c.Lemons, c.Nodes)
	}
	return nil
}

// Output is where the text goes. All times in it are UTC.
type Output struct {
	// Syslog is as on a central log host, in order of arrival.
	Syslog io.Writer
	// Sacct is as from sacct --duplicates --parsable2, in order of ending.
	Sacct io.Writer
	// Topology is a topology.conf, with racks.
	Topology io.Writer
}

// The names that WriteFiles gives its files.
const (
	SyslogFile   = "messages"
	SacctFile    = "sacct.txt"
	TopologyFile = "topology.conf"
)

// WriteFiles runs a simulation into an existing folder.
func WriteFiles(ctx context.Context, config Config, dir string) (truth *Truth, err error) {
	var out Output
	for name, w := range map[string]*io.Writer{SyslogFile: &out.Syslog, SacctFile: &out.Sacct, TopologyFile: &out.Topology} {
		file, createErr := os.Create(filepath.Join(dir, name))
		if createErr != nil {
			return nil, createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		*w = file
	}
	return Simulate(ctx, config, out)
}

// Simulate streams the text as it goes; only the truth is kept in memory.
func Simulate(ctx context.Context, config Config, out Output) (*Truth, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	w := &world{
		Config: config, dice: newDice(config.Seed, 0), nextJobID: 4000,
		syslog: newSyslog(out.Syslog, config.Seed), sacct: bufio.NewWriter(out.Sacct),
	}
	w.sacct.WriteString(sacctHeader) //nolint:errcheck // Flush reports it.
	w.buildCluster()
	w.startUsers()
	w.startFaults()
	w.startOutages()
	w.startHarmlessEvents()
	for len(w.agenda) > 0 && w.agenda[0].at < config.Duration && w.syslog.err == nil && ctx.Err() == nil {
		next := heap.Pop(&w.agenda).(appointment)
		w.chatterUntil(next.at)
		next.do()
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	w.chatterUntil(config.Duration)
	w.recordUnfinished()
	w.truth.Lines = w.syslog.lines
	return &w.truth, errors.Join(w.syslog.w.Flush(), w.sacct.Flush(), w.writeTopology(out.Topology))
}

// world is a simulation in progress. Its times are offsets from Start.
type world struct {
	Config
	dice
	now         time.Duration
	nextChatter time.Duration
	agenda      agenda
	booked      int
	nodes       []*node
	partitions  []*partition
	nextJobID   int
	syslog      *syslog
	sacct       *bufio.Writer
	truth       Truth
}

func (w *world) clock() time.Time { return w.Start.Add(w.now) }

func (w *world) after(delay time.Duration, do func()) {
	w.booked++
	heap.Push(&w.agenda, appointment{at: w.now + max(delay, 0), order: w.booked, do: do})
}

// every calls do at random, with this mean interval.
func (w *world) every(mean time.Duration, do func()) {
	w.after(w.wait(mean), func() {
		do()
		w.every(mean, do)
	})
}

// nodeInterval is the mean time between events that befall a set of nodes at a rate per 1,000 node-days.
func nodeInterval(rate float64, nodes int) time.Duration {
	return time.Duration(min(float64(1000*day)/rate/float64(nodes), float64(10000*day)))
}

type appointment struct {
	at    time.Duration
	order int
	do    func()
}

// agenda is a heap of what happens next.
type agenda []appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].order < a[j].order
}
func (a *agenda) Push(x any) { *a = append(*a, x.(appointment)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
