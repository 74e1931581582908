package bench

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/inquest-hpc/inquest/derive"
	"github.com/inquest-hpc/inquest/ingest/rules"
	"github.com/inquest-hpc/inquest/internal/sim"
	"github.com/inquest-hpc/inquest/internal/site"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

var (
	historyDays = flag.Int("days", 30, "days of history for BenchmarkJob, which also takes a tenth of them")
	historyDir  = flag.String("history", "", "folder in which BenchmarkJob keeps its stores between runs")
)

const historyNodes = 65_536

// historyLines are 100 million in 30 days.
const historyLines = `
	INSERT INTO stored_logs (cluster, ts, node, source, program, pid, message, stream, line)
	WITH intDiv(100000000, 720) AS hourly, number % hourly AS place, intDiv(place * @nodes, hourly) AS node_number
	SELECT 'default', fromUnixTimestamp64Micro(toInt64((@start + intDiv(number, hourly) * 3600) * 1000000 + intHash64(number) % 3600000000)),
		concat('cn', toString(10000 + node_number)), 'messages', 'systemd', number % 90000,
		concat('Started session-', toString(number % 100000), '.scope.'), 1, number
	FROM numbers(hourly * 24 * @days)`

// asked are the jobs that are asked about. Each has its size for its id, but for the one that a fault killed.
var asked = []struct {
	name            string
	id, first, size int
}{{"64 nodes", 64, 0, 64}, {"64 nodes and a fault", 1, 64, 64}, {"65536 nodes", historyNodes, 0, historyNodes}}

// killingFault comes as the jobs end.
const killingFault = `
	INSERT INTO stored_ras_events (cluster, ts, node, type, severity, blame, rule, device, count, message, line)
	SELECT 'default', toDateTime(@start + @days * 86400 - 3605), 'cn10100', 'gpu.bus', 'fatal', 'node', 'xid-off-bus', '0000:9b:00', 1,
		'NVRM: Xid (PCI:0000:9b:00): 79, GPU has fallen off the bus', 30000000`

// askedJob ends an hour before the history does, after a day.
const askedJob = `
	INSERT INTO stored_jobs (cluster, scheduler, job_id, run_id, run, user, name, start, end, last_seen, state, exit_code, nodes, node_count, version)
	WITH toDateTime(@start + @days * 86400 - 3600) AS ended
	SELECT 'default', 'slurm', toString(@id), toString(@id), 1, 'user1', 'asked', ended - INTERVAL 1 DAY, ended, ended, 'failed', 1,
		arrayMap(i -> concat('cn', toString(10000 + @first + i)), range(@size)), @size, 2`

// bareCount is all that the bare question asks: how many lines and events lie in the job's window.
const bareCount = `
	WITH toDateTime(@start + @days * 86400 - 3600) AS ended
	SELECT (SELECT count() FROM logs WHERE cluster = 'default' AND ts BETWEEN ended - INTERVAL 1 DAY AND ended AND node IN @names)
		+ (SELECT count() FROM ras_events WHERE cluster = 'default' AND ts BETWEEN ended - INTERVAL 1 DAY AND ended AND node IN @names)`

func historyArgs(days int) store.Args {
	return store.Args{"days": days, "nodes": historyNodes, "start": sim.DefaultStart.Unix()}
}

// fillHistory leaves a store that it has filled before as it is.
func fillHistory(b *testing.B, s services, days int) {
	if s.number(b, "SELECT count() AS n FROM verdicts") > 0 {
		return
	}
	catalogue, err := rules.Load()
	must(b, err)
	insert := func(statements ...string) {
		for _, statement := range statements {
			must(b, s.db.Exec(b.Context(), statement, historyArgs(days)))
		}
	}
	deriveSince := func(since time.Time) {
		change := schemas.Change{Cluster: "default", Kind: schemas.ChangedEvents, Since: since, Until: sim.DefaultStart.AddDate(0, 0, days)}
		must(b, s.db.RecordChange(b.Context(), change))
		must(b, derive.Once(b.Context(), s.db, &site.Site{Zone: time.UTC, Catalogue: catalogue}))
	}
	jobs, evidence := sim.HistorySQL()[0], sim.HistorySQL()[1:]
	insert(append(evidence, killingFault)...)
	deriveSince(sim.DefaultStart)
	// These come after a pass and have older versions, so only the last day's are judged.
	insert(historyLines, jobs)
	for _, job := range asked {
		args := historyArgs(days)
		args["id"], args["first"], args["size"] = job.id, job.first, job.size
		must(b, s.db.Exec(b.Context(), askedJob, args))
	}
	deriveSince(sim.DefaultStart.AddDate(0, 0, days))
	s.awaitMerges(b)
}

func historyNames(first, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("cn", 10000+first+i)
	}
	return names
}

// typical is the median time of a few tries, after one to warm up.
func typical(ask func()) float64 {
	ask()
	seconds := make([]float64, 5)
	for i := range seconds {
		began := time.Now()
		ask()
		seconds[i] = time.Since(began).Seconds()
	}
	slices.Sort(seconds)
	return quantile(seconds, 0.5)
}

func (s server) askJob(b *testing.B, id int) {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, fmt.Sprint(s.url, "/api/v1/job?id=", id), nil)
	must(b, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	must(b, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if must(b, err); response.StatusCode != http.StatusOK {
		b.Fatalf("%s", answer)
	}
}

// BenchmarkJob times the whole answer on a job that failed after a day, through a running server.
func BenchmarkJob(b *testing.B) {
	inquest, f := program(b, "inquest"), newFigures(b)
	root := *historyDir
	if root == "" {
		root = b.TempDir()
	}
	tenth := map[int][]float64{}
	for _, days := range slices.Compact([]int{max(*historyDays/10, 2), *historyDays}) {
		dir := filepath.Join(root, fmt.Sprint(days))
		must(b, os.MkdirAll(dir, 0o700))
		withServicesIn(b, dir, func(s services) {
			fillHistory(b, s, days)
			running := startServer(b, inquest, "serve", "--data", dir)
			defer running.stop(b)
			s.awaitFilters(b)
			for round := range *rounds {
				for _, job := range asked {
					args := historyArgs(days)
					args["names"] = historyNames(job.first, job.size)
					ours := typical(func() { running.askJob(b, job.id) })
					bare := typical(func() {
						found, err := store.One[*uint64](b.Context(), s.db, bareCount, args)
						if must(b, err); *found == 0 {
							b.Fatal("the window is empty")
						}
					})
					name := fmt.Sprintf("%d days, %s: ", days, job.name)
					f.add(name+"job, ms", 1000*ours)
					f.add(name+"bare SQL, ms", 1000*bare)
					f.add(name+"job over bare SQL", ours/bare)
					if round < len(tenth[job.id]) {
						f.add(name+"job over a tenth of the history", ours/tenth[job.id][round])
					} else {
						tenth[job.id] = append(tenth[job.id], ours)
					}
				}
			}
		})
	}
}
