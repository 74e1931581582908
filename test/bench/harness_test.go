package bench

import (
	"bytes"
	"crypto/rand"
	"flag"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/inquest-hpc/inquest/deploy/embedded"
	"github.com/inquest-hpc/inquest/internal/sim"
	"github.com/inquest-hpc/inquest/store"
	"github.com/inquest-hpc/inquest/test/bench/peer"
	"github.com/inquest-hpc/inquest/test/testenv"
)

const megabyte = 1e6

var floodLines = flag.Int("lines", 2_000_000, "lines in the benchmarks' file")

func TestMain(m *testing.M) {
	embedded.RunChild()
	os.Exit(m.Run())
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// program builds one of cmd/, as it is released, unless INQUEST_BENCH_BIN names a folder that has it.
func program(b *testing.B, name string) string {
	if dir := os.Getenv("INQUEST_BENCH_BIN"); dir != "" {
		return filepath.Join(dir, name)
	}
	path := filepath.Join(b.TempDir(), name)
	build := exec.Command("go", "build", "-o", path, "./cmd/"+name)
	build.Dir, build.Env = testenv.Root(b), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return path
}

func flood(lines int) sim.LinesConfig {
	return sim.LinesConfig{Seed: 1, Lines: lines, Nodes: 4096, FaultShare: 0.001}
}

// writeFlood returns a file of simulated syslog, flushed so that writing it back costs no contestant.
func writeFlood(b *testing.B, config sim.LinesConfig) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "messages"))
	must(b, err)
	must(b, sim.WriteLines(file, config))
	must(b, file.Sync())
	must(b, file.Close())
	return file.Name()
}

// services are fresh embedded services.
type services struct {
	*embedded.Services
	dir string
	db  *store.DB
}

// withServices stops them before it returns, so that their merges slow no later contestant.
func withServices(b *testing.B, work func(services)) {
	dir := b.TempDir()
	defer os.RemoveAll(dir)
	withServicesIn(b, dir, work)
}

func withServicesIn(b *testing.B, dir string, work func(services)) {
	s := services{dir: dir}
	var err error
	s.Services, err = embedded.Attach(b.Context(), embedded.Options{DataDir: s.dir, Kafka: true, ClickHouse: true})
	must(b, err)
	defer s.Close()
	s.db, err = store.Open(b.Context(), s.ClickHouseURL)
	must(b, err)
	defer s.db.Close()
	work(s)
}

func startPlainKafka(b *testing.B) *peer.Kafka {
	kafka, err := peer.StartKafka(b.TempDir())
	must(b, err)
	return kafka
}

func (s services) number(b *testing.B, query string) uint64 {
	row, err := store.One[struct {
		N uint64 `ch:"n"`
	}](b.Context(), s.db, query, nil)
	must(b, err)
	return row.N
}

func (s services) awaitMerges(b *testing.B) {
	awaitWithin(b, time.Hour, "the merges", func() bool { return s.number(b, "SELECT count() AS n FROM system.merges") == 0 })
}

func (s services) pid(b *testing.B, service string) int {
	text, err := os.ReadFile(filepath.Join(s.dir, service, "pid"))
	must(b, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(b, err)
	return pid
}

// cpuSeconds is all that both services have used.
func (s services) cpuSeconds(b *testing.B) (total float64) {
	for _, service := range []string{"kafka", "clickhouse"} {
		process, err := procfs.NewProc(s.pid(b, service))
		must(b, err)
		stat, err := process.Stat()
		must(b, err)
		total += stat.CPUTime()
	}
	return total
}

// memory is all zero for a process that has ended.
func memory(pid int) procfs.ProcStatus {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStatus{}
	}
	status, _ := process.NewStatus()
	return status
}

func residentMegabytes(pid int) float64 { return float64(memory(pid).VmRSS) / megabyte }

// peakMegabytes is a running process's highest resident memory. What wait reports would include
// the memory of the benchmark that forked it.
func peakMegabytes(pid int) float64 { return float64(memory(pid).VmHWM) / megabyte }

// child is a program under test.
type child struct {
	*exec.Cmd
	output bytes.Buffer
}

func start(b *testing.B, command *exec.Cmd) *child {
	c := &child{Cmd: command}
	c.Stdout, c.Stderr, c.Env = &c.output, &c.output, append(os.Environ(), "INQUEST_CONFIG="+os.DevNull)
	must(b, c.Start())
	return c
}

// stop returns all the CPU time that the program took, and its peak memory.
func (c *child) stop(b *testing.B) (cpu time.Duration, peak float64) {
	peak = peakMegabytes(c.Process.Pid)
	must(b, c.Process.Signal(syscall.SIGTERM))
	if _ = c.Wait(); peak == 0 {
		b.Fatalf("%s ended early: %s", c.Path, &c.output)
	}
	return c.ProcessState.UserTime() + c.ProcessState.SystemTime(), peak
}

// timeCommand runs a command to its end, and returns its time and peak memory in megabytes.
func timeCommand(b *testing.B, command *exec.Cmd) (elapsed time.Duration, peak float64) {
	began := time.Now()
	c := start(b, command)
	ended := make(chan error, 1)
	go func() { ended <- c.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				b.Fatalf("%v: %s", err, &c.output)
			}
			return time.Since(began), peak
		case <-time.After(50 * time.Millisecond):
			peak = max(peak, peakMegabytes(c.Process.Pid))
		}
	}
}

// server is a running `inquest serve` or `up`.
type server struct {
	*child
	url, token string
}

func freeAddress(b *testing.B) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	must(b, free.Close())
	return free.Addr().String()
}

func startServer(b *testing.B, inquest string, args ...string) server {
	address := freeAddress(b)
	s, tokenFile := server{url: "http://" + address, token: rand.Text()}, filepath.Join(b.TempDir(), "token")
	must(b, os.WriteFile(tokenFile, []byte(s.token), 0o600))
	s.child = start(b, exec.CommandContext(b.Context(), inquest, append(args, "--listen", address, "--token-file", tokenFile)...))
	awaitListener(b, address)
	return s
}

func awaitListener(b *testing.B, address string) {
	await(b, "the server", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

func await(b *testing.B, what string, done func() bool) {
	b.Helper()
	awaitWithin(b, time.Minute, what, done)
}

func awaitWithin(b *testing.B, limit time.Duration, what string, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal("gave up waiting for " + what)
		}
	}
}

// awaitFilters waits until a running server has indexed the text of the stored lines.
func (s services) awaitFilters(b *testing.B) {
	awaitWithin(b, time.Hour, "the filters", func() bool { return s.number(b, "SELECT count() AS n FROM bloom_hours FINAL WHERE due < now()") == 0 })
}
