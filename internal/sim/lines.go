package sim

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"time"
)

// LinesConfig describes a flood of syslog lines for benchmarks. No jobs lie behind them.
type LinesConfig struct {
	Seed  uint64
	Lines int
	// Nodes is how many hosts write, named as by NodeName; 0 means 1,000.
	Nodes int
	// FaultShare is the part of the lines, from 0 to 1, that are fault reports.
	FaultShare float64
	// Start is the first line's time, by default DefaultStart. Step is the time between
	// lines, by default a millisecond.
	Start time.Time
	Step  time.Duration
}

// DefaultStart is when a simulation begins unless told otherwise.
var DefaultStart = time.Date(2025, time.March, 3, 0, 0, 0, 0, time.UTC)

// NodeName names the host with this index, from 0, in a flood.
func NodeName(index int) string { return fmt.Sprintf("cn%05d", index+1) }

var floodFaults = []phrase{
	{kernel, "EDAC MC0: 1 CE memory read error on CPU_SrcID_0_MC_0_Chan_1_DIMM_0 (channel:1 slot:0 page:0x~ offset:0x0 grain:32)"},
	{kernel, "NVRM: Xid (PCI:0000:9b:00): 79, pid=#, name=python3, GPU has fallen off the bus."},
	{kernel, "NVRM: Xid (PCI:0000:1b:00): 31, pid=#, name=python3, Ch 00000008, MMU Fault: ENGINE GRAPHICS faulted @ 0x7f_~"},
	{kernel, "Memory cgroup out of memory: Killed process # (solver) total-vm:#kB, anon-rss:#kB"},
	{kernel, "solver[#]: segfault at ~ ip 00007f~ sp 00007ffc~ error 4 in libc.so.6"},
	{kernel, "blk_update_request: I/O error, dev sda, sector # op 0x0:(READ) flags 0x0"},
	{kernel, "INFO: task solver:# blocked for more than 120 seconds."},
	{kernel, "pcieport 0000:80:01.1: PCIe Bus Error: severity=Corrected, type=Physical Layer, (Receiver ID)"},
}

// WriteLines writes varied lines of about 136 bytes, with rsyslog's ISO stamps, in time order.
func WriteLines(w io.Writer, config LinesConfig) error {
	if config.Nodes == 0 {
		config.Nodes = 1000
	}
	if config.Start.IsZero() {
		config.Start = DefaultStart
	}
	if config.Step == 0 {
		config.Step = time.Millisecond
	}
	hosts := make([]string, config.Nodes)
	for i := range hosts {
		hosts[i] = NodeName(i)
	}
	out := newSyslog(w, config.Seed)
	for i := 0; i < config.Lines && out.err == nil; i++ {
		phrases := chatter
		if out.dice.chance(config.FaultShare) {
			phrases = floodFaults
		}
		out.writePhrase(config.Start.Add(time.Duration(i)*config.Step), pick(out.dice, hosts), pick(out.dice, phrases))
	}
	return out.w.Flush()
}

// syslog writes lines as rsyslog's default file format has them.
type syslog struct {
	w     *bufio.Writer
	dice  dice
	lines int
	err   error
}

func newSyslog(w io.Writer, seed uint64) *syslog {
	return &syslog{w: bufio.NewWriterSize(w, 256<<10), dice: newDice(seed, 1)}
}

func (s *syslog) header(at time.Time, host, program string) []byte {
	line := at.UTC().AppendFormat(s.w.AvailableBuffer(), time.RFC3339)
	// The leading 1 pads the microseconds, and is then overwritten by the point.
	point := len(line) - 1
	line = strconv.AppendInt(line[:point], int64(1e6+at.Nanosecond()/1e3), 10)
	line[point] = '.'
	line = append(append(append(append(line, "+00:00 "...), host...), ' '), program...)
	if program != kernel {
		line = append(strconv.AppendUint(append(line, '['), 900+s.dice.Uint64N(90000), 10), ']')
	}
	return append(line, ": "...)
}

func (s *syslog) writePhrase(at time.Time, host string, p phrase) {
	s.finish(s.dice.appendPhrase(s.header(at, host, p.program), p.text))
}

func (s *syslog) finish(line []byte) {
	_, s.err = s.w.Write(append(line, '\n'))
	s.lines++
}
