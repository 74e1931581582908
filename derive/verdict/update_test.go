package verdict_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/inquest-hpc/inquest/derive/verdict"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/test/testenv"
)

const (
	second, minute, hour, day = time.Second, time.Minute, time.Hour, 24 * time.Hour

	offBus   = "gpu.bus fatal node 0000:9b:00"
	lost     = "lustre.conn warning shared OST0003"
	restored = "lustre.conn info shared OST0003"
)

func TestVerdictsFollowWhatArrives(t *testing.T) {
	w := newWorld(t)
	failed := run("1", "failed", -hour, 0, "cn1", "cn2")
	w.runs(failed, run("2", "completed", -hour, 0, "cn3"))
	w.expect("1=unknown 2=completed")

	w.heard(-40*day, "cn1", "cn2")
	w.heard(9*day, "cn1")
	w.expect("1=unknown 2=completed")
	w.heard(20*day, "cn2")
	w.expect("1=application 2=completed")

	w.events(event(2*minute, "cn2", offBus))
	w.expect("1=node_fault 2=completed")

	next := run("3", "completed", minute, 3*day, "cn2")
	w.runs(next)
	w.expect("1=application 2=completed 3=completed")
	w.writeRuns(1, next)
	w.expect("1=node_fault 2=completed")
	w.writeRuns(1, failed)
	w.expect("2=completed")
}

func TestAnOvertakenPassStillJudgesItsRuns(t *testing.T) {
	w := newWorld(t)
	w.Version = 9
	w.runs(run("1", "completed", -hour, 0, "cn1"))
	w.expect("1=completed")
	w.Previous, w.Version = 4, 5
	w.runs(run("2", "completed", 9*day, 10*day, "cn1"))
	w.expect("1=completed 2=completed")
}

// Whether a pattern is chance depends on every other run, however far off its nodes are.
func TestOtherRunsMakeAndUnmakeAPattern(t *testing.T) {
	w := newWorld(t)
	elsewhere := func(prefix string, count int, state schemas.JobState) {
		var runs []schemas.Run
		for i := range count {
			runs = append(runs, run(fmt.Sprint(prefix, i), state, 0, 5*hour+time.Duration(i)*second, fmt.Sprint("far", i)))
		}
		w.runs(runs...)
	}
	wantSuspect := func(want string) {
		t.Helper()
		w.derive()
		if got := w.query("SELECT suspect_node FROM verdicts WHERE job_id = '1'"); !slices.Equal(got, []string{want}) {
			t.Fatalf("the suspect is %q, want %q", got, want)
		}
	}
	w.runs(run("1", "failed", -hour, 0, "cn1"), run("2", "failed", 0, hour, "cn1"), run("3", "failed", hour, 2*hour, "cn1"))
	wantSuspect("")
	elsewhere("good", 30, "completed")
	wantSuspect("cn1")
	elsewhere("bad", 30, "failed")
	wantSuspect("")
}

func TestASwitchIsNotItsNodesFault(t *testing.T) {
	w := newWorld(t)
	for i := range 9 {
		down := event(time.Duration(i/8)*hour-second, fmt.Sprint("cn", i), "net.link warning node ib0")
		down.Rule = "link-down"
		w.events(down)
	}
	w.runs(run("1", "failed", -hour, 0, "cn1"), run("2", "failed", 0, hour, "cn8"))
	w.expect("1=shared_fault 2=node_fault")
}

func TestNearbyLinesGiveConfidence(t *testing.T) {
	w := newWorld(t)
	w.heard(-minute, "cn1")
	w.heard(-3*hour, "cn2")
	w.heard(40*minute, "cn1", "cn2")
	w.runs(run("1", "failed", -hour, 0, "cn1"), run("2", "failed", -hour, 0, "cn2"))
	w.expect("1=application 2=application")
	if got := w.query("SELECT toString(confidence) FROM verdicts ORDER BY job_id"); !slices.Equal(got, []string{"high", "medium"}) {
		t.Errorf("the confidences are %q, want high and medium", got)
	}
}

func TestWarningsAreIncidentsOnlyAboveTheirThreshold(t *testing.T) {
	w := newWorld(t)
	rule, _ := w.Site.Catalogue.Rule("edac-corrected")
	corrected := func(at time.Duration, node string, count int) schemas.Event {
		e := event(at, node, "memory.ce warning node DIMM1")
		e.Rule, e.Count = rule.ID, uint32(count)
		return e
	}
	w.events(corrected(0, "cn1", rule.Threshold.Count-1), corrected(0, "cn2", rule.Threshold.Count-1))
	w.derive()
	w.events(corrected(20*hour, "cn2", 1))
	w.derive()
	if got := w.query("SELECT subject FROM incidents"); !slices.Equal(got, []string{"cn2"}) {
		t.Errorf("there are incidents on %q, want only cn2", got)
	}
}

func TestOutagesSpanTheirSilence(t *testing.T) {
	w := newWorld(t)
	w.heard(-day, "cn1", "cn2", "cn3")
	w.heard(2*day, "cn1", "cn2", "cn3")
	w.runs(run("1", "failed", -hour, 15*hour, "cn1"), run("2", "timeout", -hour, 2*hour, "cn2"), run("3", "failed", -hour, 3*hour+minute, "cn3"))
	w.events(event(3*hour, "cn3", "lustre.evict error node OST0003"))
	w.expect("1=application 2=time_limit 3=node_fault")

	w.events(event(0, "cn1", lost), event(second, "cn2", lost), event(second, "cn3", lost))
	w.expect("1=shared_fault 2=time_limit 3=shared_fault")

	w.events(event(3*hour, "cn1", restored), event(3*hour, "cn2", restored), event(3*hour, "cn3", restored))
	w.expect("1=application 2=time_limit 3=shared_fault")
	got := w.query("SELECT concat(job_id, ' ', effect) FROM verdicts WHERE incident_id IN (SELECT incident_id FROM incidents) ORDER BY job_id")
	if want := []string{"2 hung", "3 killed"}; !slices.Equal(got, want) {
		t.Errorf("the outage hurt %q, want %q", got, want)
	}
}

func TestBlueGeneJobsMeetTheirCards(t *testing.T) {
	w := newWorld(t)
	for _, at := range []time.Duration{-minute, minute} {
		w.heard(at, "R02-M1-N0-C:J12-U11", "R02-M0-N3-C:J02-U01")
	}
	w.events(event(-second, "R02-M1-N4-C:J09-U01", "memory.ue fatal node"), event(-second, "R04", "power fatal node"))
	w.runs(run("1", "failed", -hour, 0, "bgl011"), run("2", "failed", -hour, 0, "R02-M0"), run("3", "failed", -hour, 0, "R04-M1"))
	w.expect("1=node_fault 2=application 3=node_fault")
	if got := w.query("SELECT arrayJoin(fault_nodes) FROM verdicts WHERE job_id = '1'"); !slices.Equal(got, []string{"bgl011"}) {
		t.Errorf("the fault is blamed on %q, want the scheduler's name for the midplane", got)
	}
}

// randomWeeks gives runs on six nodes, with faults of many kinds around their ends.
func randomWeeks(random *rand.Rand) (runs []schemas.Run, events []schemas.Event) {
	kinds := []string{
		offBus, lost, lost, restored, restored, "lustre.evict error node OST0003", "memory.ce warning node DIMM1", "gpu.app error job 0000:9b:00",
		"oom.cgroup error job", "net.link error node ib0", "net.link info node ib0", "node.reboot info unknown", "slurm.drain error node",
	}
	states := []schemas.JobState{"failed", "failed", "failed", "completed", "timeout", "node_fail"}
	within := func(d time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(d))).Truncate(time.Microsecond)
	}
	for i := range 60 {
		end, node := within(12*day).Truncate(second), random.IntN(6)
		length := []time.Duration{minute, hour, 30 * hour}[random.IntN(3)]
		runs = append(runs, run(fmt.Sprint(i), states[random.IntN(len(states))], end-length, end, fmt.Sprint("cn", node)))
		for range 3 {
			at, kind := end+5*minute-within([]time.Duration{10 * minute, 30 * hour}[random.IntN(2)]), kinds[random.IntN(len(kinds))]
			for n := range 1 + random.IntN(2)*4 {
				events = append(events, event(at+within(20*second), fmt.Sprint("cn", (node+n)%6), kind))
			}
		}
	}
	return runs, events
}

func TestArrivalOrderChangesNothing(t *testing.T) {
	testenv.Long(t)
	random := rand.New(rand.NewPCG(4, 2))
	runs, events := randomWeeks(random)
	nodes := []string{"cn0", "cn1", "cn2", "cn3", "cn4"}

	atOnce, piecemeal := newWorld(t), newWorld(t)
	atOnce.runs(runs...)
	atOnce.events(events...)
	atOnce.heard(-2*day, nodes...)
	atOnce.heard(8*day, nodes...)
	atOnce.derive()

	random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	// The last few come one at a time, so that each pass sees only a narrow change.
	const singly = 8
	piecemeal.runs(runs[singly:]...)
	piecemeal.events(events[singly:]...)
	piecemeal.heard(8*day, nodes...)
	piecemeal.derive()
	piecemeal.heard(-2*day, nodes...)
	for i := range singly {
		piecemeal.derive()
		piecemeal.runs(runs[i])
		piecemeal.events(events[i])
	}
	piecemeal.derive()

	for _, table := range []string{"verdicts", "(SELECT * REPLACE (mapSort(symptoms) AS symptoms) FROM incidents)"} {
		sql := "SELECT toString(tuple(*)) AS row FROM " + table + " ORDER BY row"
		if diff := cmp.Diff(atOnce.query(sql), piecemeal.query(sql)); diff != "" {
			t.Errorf("%s differ (-at once +piecemeal):\n%s", table, diff)
		}
	}
	if kinds := atOnce.query("SELECT DISTINCT toString(verdict) FROM verdicts"); len(kinds) < 6 {
		t.Errorf("the data gives only the verdicts %q", kinds)
	}

	stored := atOnce.query("SELECT concatWithSeparator('|', verdict, confidence, reason, incident_id) FROM verdicts ORDER BY toUInt32(job_id)")
	explain := func() (findings []verdict.Finding) {
		for _, r := range runs[:25] {
			r.Cluster = atOnce.Cluster
			f, err := verdict.Judge{DB: atOnce.DB, Site: atOnce.Site}.Explain(t.Context(), r)
			testenv.Must(t, err)
			findings = append(findings, f)
		}
		return findings
	}
	shown := explain()
	if !slices.ContainsFunc(shown, func(f verdict.Finding) bool { return f.Verdict == schemas.VerdictApplication && len(f.Evidence) == 0 }) {
		t.Error("no run is explained without reading its events")
	}
	// Without the stored findings, Explain works them out.
	testenv.Must(t, atOnce.DB.Exec(t.Context(), "TRUNCATE TABLE stored_verdicts", nil))
	for i, f := range explain() {
		if len(f.Evidence) != len(shown[i].Evidence) || fmt.Sprint(f.Coverage) != fmt.Sprint(shown[i].Coverage) {
			t.Errorf("job %d has %d pieces of evidence and the coverage %v, but with its stored verdict %d and %v",
				i, len(f.Evidence), f.Coverage, len(shown[i].Evidence), shown[i].Coverage)
		}
		if alone := fmt.Sprintf("%s|%s|%s|%s", f.Verdict, f.Confidence, f.Reason, f.IncidentID); alone != stored[i] {
			t.Errorf("job %d is judged alone as\n%s\nand in the table as\n%s", i, alone, stored[i])
		}
	}
}
