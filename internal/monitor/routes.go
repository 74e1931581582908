package monitor

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

// probeLimit is well inside the 10 seconds that Prometheus gives a scrape.
const probeLimit = 5 * time.Second

var started = time.Now()

// Handler serves the three routes, for a port of their own.
func (r *Registry) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", ServeHealth)
	mux.HandleFunc("GET /readyz", r.ServeReadiness)
	mux.HandleFunc("GET /metrics", r.ServeMetrics)
	return mux
}

// ServeHealth says that the process is alive. Restarting it would not mend a service that is away.
func ServeHealth(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }

// ServeReadiness says whether the services that the process needs answer. It gives no cause, since
// anyone may ask.
func (r *Registry) ServeReadiness(w http.ResponseWriter, request *http.Request) {
	checks := slices.DeleteFunc(r.liveProbes(), func(p probe) bool { return p.service == "" })
	if len(checks) == 0 {
		http.Error(w, "starting", http.StatusServiceUnavailable)
		return
	}
	answers := runProbes(request.Context(), checks, nil)
	if slices.Contains(slices.Collect(maps.Values(answers)), false) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	for _, service := range slices.Sorted(maps.Keys(answers)) {
		fmt.Fprintln(w, service, map[bool]string{true: "ok", false: "away"}[answers[service]])
	}
}

// ServeMetrics writes Prometheus's text format.
func (r *Registry) ServeMetrics(w http.ResponseWriter, request *http.Request) {
	now := New()
	measureProcess(now)
	answers := runProbes(request.Context(), r.liveProbes(), now)
	if len(answers) == 0 {
		now.Set(Ready, 0, "starting")
	}
	for service, answered := range answers {
		now.Set(Ready, map[bool]float64{true: 1}[answered], service)
	}
	// Buffered, so that a slow reader holds no lock.
	var text bytes.Buffer
	r.write(&text)
	now.write(&text)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = text.WriteTo(w)
}

// runProbes returns whether each service answered.
func runProbes(ctx context.Context, probes []probe, now *Registry) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	var group sync.WaitGroup
	failures := make([]error, len(probes))
	for i, p := range probes {
		group.Go(func() { failures[i] = p.run(ctx, now) })
	}
	group.Wait()
	answers := map[string]bool{}
	for i, p := range probes {
		if p.service != "" {
			answers[p.service] = failures[i] == nil
		}
	}
	return answers
}

func measureProcess(now *Registry) {
	now.Set(startTime, float64(started.Unix()))
	now.Set(goroutines, float64(runtime.NumGoroutine()))
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		now.Set(cpuTime, time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds())
	}
	var size, pages int
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), &size, &pages); err == nil {
		now.Set(resident, float64(pages*os.Getpagesize()))
	}
}
