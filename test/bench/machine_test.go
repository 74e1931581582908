package bench

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/internal/bus"
	"github.com/inquest-hpc/inquest/store"
)

var (
	machineNodes = flag.Int("machine.nodes", sampledNodes, "nodes of BenchmarkWholeMachine")
	machineTime  = flag.Duration("machine.time", time.Hour, "how long BenchmarkWholeMachine runs")
)

// machineParts is how many periods a run is reported in. The storm takes the first half of the middle one.
const machineParts = 5

// awaitedVerdicts holds when the end of each job was written, until it has a verdict.
type awaitedVerdicts struct {
	sync.Mutex
	written map[string]time.Time
}

func (a *awaitedVerdicts) add(ids []string, at time.Time) {
	a.Lock()
	defer a.Unlock()
	for _, id := range ids {
		a.written[id] = at
	}
}

// collect returns the delays of the verdicts that have come, and how many have not.
func (a *awaitedVerdicts) collect(b *testing.B, db *store.DB) (delays []float64, left int) {
	a.Lock()
	ids := slices.Collect(maps.Keys(a.written))
	a.Unlock()
	judged, err := store.Select[string](b.Context(), db,
		"SELECT DISTINCT job_id FROM stored_verdicts WHERE cluster = 'default' AND job_id IN @ids AND verdict != 'running'", store.Args{"ids": ids})
	must(b, err)
	a.Lock()
	defer a.Unlock()
	for _, id := range judged {
		delays = append(delays, time.Since(a.written[id]).Seconds())
		delete(a.written, id)
	}
	return delays, len(a.written)
}

func processStat(b *testing.B, pid int) procfs.ProcStat {
	process, err := procfs.NewProc(pid)
	must(b, err)
	stat, err := process.Stat()
	must(b, err)
	return stat
}

func processCPUSeconds(b *testing.B, pid int) float64 { return processStat(b, pid).CPUTime() }

// machineRun is `inquest up` under a machineLoad.
type machineRun struct {
	services
	*figures
	load    *machineLoad
	kafka   *bus.Bus
	awaited awaitedVerdicts
	pids    map[string]int
}

// BenchmarkWholeMachine runs `inquest up` with every lane, under the samples, lines and jobs of a
// whole machine. The benchmark makes that load on the same cores, and reports its own share.
func BenchmarkWholeMachine(b *testing.B) {
	inquest, f, dir := program(b, "inquest"), newFigures(b), b.TempDir()
	withServicesIn(b, withQueryLog(b), func(s services) {
		kafka, err := bus.New(s.KafkaURL)
		must(b, err)
		defer kafka.Close()
		must(b, kafka.EnsureTopics(b.Context()))
		load := &machineLoad{
			nodes: *machineNodes, logPath: filepath.Join(dir, "messages"), jobPath: filepath.Join(dir, "sacct.txt"),
			producer: kafka.NewProducer(), random: rand.New(rand.NewPCG(1, 2)), series: busyNodeSeries(),
		}
		defer load.producer.Close()
		up := startServer(b, inquest, "up", "--data", s.dir, "--tail", load.logPath, "--tail", load.jobPath, "--sample-interval", "0")
		defer up.stop(b)
		run := &machineRun{services: s, figures: f, load: load, kafka: kafka, awaited: awaitedVerdicts{written: map[string]time.Time{}}}
		run.pids = map[string]int{"up": up.Process.Pid, "broker": s.pid(b, "kafka"), "ClickHouse": s.pid(b, "clickhouse"), "the load": os.Getpid()}
		load.began = time.Now().Truncate(time.Second).Add(time.Second)
		var sending errgroup.Group
		sending.Go(func() error { return run.send(b) })
		var delays []float64
		for part := range machineParts {
			delays = append(delays, run.watch(b, part)...)
		}
		must(b, sending.Wait())
		run.shareOutClickHouse(b)
		run.finish(b, delays)
	})
	slices.SortStableFunc(f.names, func(x, y string) int { return strings.Compare(x[strings.Index(x, ":"):], y[strings.Index(y, ":"):]) })
}

// withQueryLog returns a data folder whose ClickHouse records what each statement and merge cost.
func withQueryLog(b *testing.B) string {
	const config = `<clickhouse>
		<query_log><table>query_log</table><flush_interval_milliseconds>60000</flush_interval_milliseconds></query_log>
		<part_log><table>part_log</table><flush_interval_milliseconds>60000</flush_interval_milliseconds></part_log>
	</clickhouse>`
	dir := b.TempDir()
	folder := filepath.Join(dir, "clickhouse", "config.d")
	must(b, os.MkdirAll(folder, 0o700))
	must(b, os.WriteFile(filepath.Join(folder, "logs.xml"), []byte(config), 0o600))
	return dir
}

// shareOutClickHouse gives the cores of each lane, of the inserts and of the merges, as far as they have finished.
func (r *machineRun) shareOutClickHouse(b *testing.B) {
	type share struct {
		Work   string `ch:"work"`
		Micros uint64 `ch:"micros"`
	}
	must(b, r.db.Exec(b.Context(), "SYSTEM FLUSH LOGS", nil))
	must(b, store.Each(b.Context(), r.db, `
		SELECT work, sum(ProfileEvents['OSCPUVirtualTimeMicroseconds']) AS micros FROM (
			SELECT multiIf(log_comment != '', log_comment, query_kind = 'Insert', 'storing', 'other') AS work, ProfileEvents FROM system.query_log
			UNION ALL SELECT 'merging', ProfileEvents FROM system.part_log WHERE event_type = 'MergeParts')
		GROUP BY work`, nil, func(s share) error {
		r.add("all: cores, ClickHouse, "+s.Work, float64(s.Micros)/float64(machineTime.Microseconds()))
		return nil
	}))
}

func (r *machineRun) send(b *testing.B) error {
	seconds := int(machineTime.Seconds())
	stormFrom := seconds * (machineParts / 2) / machineParts
	for second := range seconds {
		due := r.load.began.Add(time.Duration(second) * time.Second)
		time.Sleep(time.Until(due))
		ended, err := r.load.writeJobs(second)
		if err != nil {
			return err
		}
		// A load that falls behind counts against the verdicts.
		r.awaited.add(ended, due)
		if err := r.load.writeLines(second, second >= stormFrom && second < stormFrom+seconds/machineParts/2); err != nil {
			return err
		}
		if err := r.load.sendSamples(b.Context(), second); err != nil {
			return err
		}
	}
	return nil
}

// watch takes the figures of one period, and returns the delays of the verdicts that came in it.
func (r *machineRun) watch(b *testing.B, part int) (delays []float64) {
	const lookEvery, gaugeEvery = 500 * time.Millisecond, 10 * time.Second
	length, name := *machineTime/machineParts, fmt.Sprintf("period %d: ", part+1)
	cpuBefore := map[string]float64{}
	for process, pid := range r.pids {
		cpuBefore[process] = processCPUSeconds(b, pid)
	}
	gauged := time.Now()
	for end := r.load.began.Add(time.Duration(part+1) * length); time.Now().Before(end); time.Sleep(lookEvery) {
		found, _ := r.awaited.collect(b, r.db)
		if delays = append(delays, found...); time.Since(gauged) > gaugeEvery {
			gauged = time.Now()
			r.gauge(b, name)
		}
	}
	for process, pid := range r.pids {
		r.add(name+"cores, "+process, (processCPUSeconds(b, pid)-cpuBefore[process])/length.Seconds())
	}
	for _, delay := range delays {
		r.add(name+"delay of a verdict, s", delay)
	}
	slices.Sort(delays)
	r.add(name+"share of verdicts within 5 s", shareInTime(delays))
	return delays
}

func shareInTime(sorted []float64) float64 {
	inTime, _ := slices.BinarySearch(sorted, 5)
	return float64(inTime) / float64(len(sorted))
}

func (r *machineRun) gauge(b *testing.B, name string) {
	lag, err := r.kafka.Lag(b.Context(), bus.ClickHouseGroup, bus.AllKinds)
	must(b, err)
	r.add(name+"chunks waiting in Kafka", float64(lag))
	pending, err := r.db.PendingChanges(b.Context())
	must(b, err)
	behind := 0.0
	if len(pending) > 0 {
		behind = time.Since(time.Unix(0, int64(pending[0].Batch))).Seconds()
	}
	r.add(name+"the slowest lane is behind, s", behind)
	r.add(name+"active parts", float64(r.number(b, "SELECT count() AS n FROM system.parts WHERE active AND database = currentDatabase()")))
	for _, process := range []string{"up", "broker", "ClickHouse"} {
		r.add(name+"MB, "+process, residentMegabytes(r.pids[process]))
	}
}

// finish waits for what is still on its way, and checks that all of it was stored.
func (r *machineRun) finish(b *testing.B, delays []float64) {
	awaitWithin(b, *machineTime, "the last verdicts", func() bool {
		found, left := r.awaited.collect(b, r.db)
		delays = append(delays, found...)
		return left == 0
	})
	slices.Sort(delays)
	r.add("all: share of verdicts within 5 s", shareInTime(delays))
	r.add("all: 99th percentile of the delay, s", quantile(delays, 0.99))
	for table, want := range map[string]int{"stored_logs": r.load.linesSent, "stored_metrics": r.load.samplesSent} {
		awaitWithin(b, *machineTime, "all of "+table, func() bool { return r.number(b, "SELECT count() AS n FROM "+table) >= uint64(want) })
	}
}
