package sim

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// user has habits, so that failures cluster by user, job size and time, as on a real machine.
type user struct {
	name, account, program string
	uid                    int
	partition              *partition
	size                   int
	length                 time.Duration
	activity               float64
	// bugRate is the chance that one of their jobs fails.
	bugRate float64
	// favourites, if any, are the only nodes that they ask for.
	favourites []*node
}

type job struct {
	id, rawID string
	user      *user
	size      int
	// work is how long the job needs, and limit how long it asked for.
	work, limit time.Duration
	submit      time.Duration
	// bug, if any, ends the job after bugAfter.
	bug      *bug
	bugAfter time.Duration
	// retries is how often the user will send it again after a bug.
	retries int
	requeue bool
}

var (
	cpuPrograms = []string{"lattice-qcd", "wrf", "vasp_std", "lmp", "gmx_mpi", "pimpleFoam", "cp2k", "blastp", "Rscript"}
	gpuPrograms = []string{"train-llm", "finetune", "fold-protein", "pmemd.cuda", "render", "diffusion"}
	accounts    = []string{"physics", "climate", "chemistry", "biology", "engineering", "ai-lab"}
)

// offeredLoad is the part of each partition that users would fill if no job ended early.
const offeredLoad = 0.95

func (w *world) startUsers() {
	count := 0
	for _, p := range w.partitions {
		users := make([]*user, 3+int(2*math.Sqrt(float64(len(p.nodes)))))
		var activity, demand float64
		for i := range users {
			users[i] = w.newUser(count, p)
			count++
			activity += users[i].activity
			demand += users[i].activity * float64(users[i].size) * users[i].length.Seconds()
		}
		// Arrays and the long tail of lengths make a submission this much more work than its median.
		const tail = 1.15
		interval := time.Duration(tail * demand / activity / offeredLoad / float64(p.capacity()) * float64(time.Second))
		w.every(interval, func() { w.visit(users) })
		for range p.capacity() / 4 {
			w.after(w.span(0, 10*time.Minute), func() { w.visit(users) })
		}
	}
}

func (w *world) newUser(index int, p *partition) *user {
	u := &user{
		name: userNames[index%len(userNames)], uid: 2001 + index, account: pick(w.dice, accounts),
		program: pick(w.dice, cpuPrograms), partition: p, size: 1,
		length:   min(w.logNormal(80*time.Minute, 0.8), 10*time.Hour),
		activity: math.Exp(w.NormFloat64()), bugRate: min(0.1*math.Exp(0.9*w.NormFloat64()), 0.6),
	}
	if round := index / len(userNames); round > 0 {
		u.name += strconv.Itoa(round + 1)
	}
	if p.gpus > 0 {
		u.program = pick(w.dice, gpuPrograms)
	}
	if !p.shared {
		// Most users run small jobs, and those who run wide ones send fewer.
		u.size = int(math.Pow(float64(max(len(p.nodes)/4, 1)), math.Pow(w.Float64(), 2)))
		u.activity /= math.Sqrt(float64(u.size))
	}
	if u.size == 1 && w.chance(0.1) {
		u.favourites = []*node{pick(w.dice, p.nodes), pick(w.dice, p.nodes)}
		u.activity /= float64(len(p.nodes)) / 2
	}
	return u
}

// visit has one user submit something, unless it is night or the queue puts them off.
func (w *world) visit(users []*user) {
	u := pickWeighted(w.dice, users, func(u *user) float64 { return u.activity })
	night := w.now%day > 16*time.Hour
	if night && w.chance(0.4) || len(u.partition.queue) > 100+len(u.partition.nodes)/8 {
		return
	}
	switch j := w.newJob(u); {
	case u.size == 1 && u.favourites == nil && w.chance(0.006):
		w.submitArray(j)
	case w.chance(0.02):
		w.after(w.span(5*time.Second, time.Hour), func() { w.recordUnstarted(j, cancelledBy(u)) })
	default:
		w.submit(j)
	}
}

func (w *world) takeJobID() string {
	w.nextJobID++
	return strconv.Itoa(w.nextJobID)
}

func (w *world) newJob(u *user) *job {
	j := &job{id: w.takeJobID(), user: u, size: u.size, submit: w.now, requeue: w.chance(0.6)}
	j.rawID = j.id
	if !u.partition.shared && u.favourites == nil {
		j.size = min(max(u.size*pick(w.dice, []int{1, 2, 2, 2, 2, 4})/2, 1), max(len(u.partition.nodes)/2, 1))
	}
	j.work = min(time.Minute+w.logNormal(u.length, 0.7), 40*time.Hour)
	j.limit = time.Duration(float64(j.work)*w.uniform(0.85, 3)).Truncate(5*time.Minute) + 5*time.Minute
	if w.chance(u.bugRate) {
		w.infect(j)
		j.retries = pick(w.dice, []int{0, 0, 0, 0, 1, 2, 6})
	}
	return j
}

// infect gives a job a bug. Half of all bugs show within moments of the start.
func (w *world) infect(j *job) {
	j.bug = pickWeighted(w.dice, bugs, func(b *bug) float64 {
		if b.needsGPU && j.user.partition.gpus == 0 {
			return 0
		}
		return b.weight
	})
	if j.bugAfter = w.span(2*time.Second, j.work); w.chance(0.5) {
		j.bugAfter = min(2*time.Second+w.logNormal(25*time.Second, 1), j.work)
	}
}

// submitArray sends many copies of a job. In one array of six, every task crashes within seconds,
// so that the few nodes that happen to be free take them all.
func (w *world) submitArray(first *job) {
	tasks, crashing := w.between(8, 60), w.chance(1.0/6)
	if first.retries = 0; crashing {
		tasks = w.between(50, 300)
		w.infect(first)
	}
	for index := range tasks {
		task := *first
		task.id, task.rawID = fmt.Sprintf("%s_%d", first.id, index), first.id
		if index < tasks-1 {
			task.rawID = w.takeJobID()
		}
		task.work = w.span(first.work/4, first.work/2)
		if crashing {
			task.bugAfter = w.span(3*time.Second, 20*time.Second)
		} else if task.bug = nil; w.chance(first.user.bugRate / 2) {
			w.infect(&task)
		}
		w.submit(&task)
	}
}

// retry has the user send a failed job again, no better than before.
func (w *world) retry(failed *job) {
	w.after(w.span(time.Minute, 15*time.Minute), func() {
		again := *failed
		again.id, again.submit, again.retries = w.takeJobID(), w.now, failed.retries-1
		again.rawID = again.id
		w.submit(&again)
	})
}
