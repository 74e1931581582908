// Package monitor tells Prometheus and load balancers how a process is doing. It writes the text
// format itself, because the usual client would add megabytes to the collector on every node.
package monitor

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Registry holds a process's metrics and checks. It is safe for concurrent use, and a nil one
// discards what it is given.
type Registry struct {
	mu       sync.Mutex
	families map[string]*family
	probes   []probe
}

type family struct {
	help string
	// series is keyed by labels, as written.
	series map[string]float64
}

// probe is run at each scrape while its context lasts. One with a service is a check of readiness.
type probe struct {
	alive   context.Context
	service string
	run     func(context.Context, *Registry) error
}

// New returns an empty registry.
func New() *Registry { return &Registry{families: map[string]*family{}} }

// Add raises a counter. It takes a value for each of the metric's labels.
func (r *Registry) Add(m Metric, n float64, labels ...string) {
	r.update(m, labels, func(old float64) float64 { return old + n })
}

// Set sets a gauge. It takes a value for each of the metric's labels.
func (r *Registry) Set(m Metric, value float64, labels ...string) {
	r.update(m, labels, func(float64) float64 { return value })
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (r *Registry) update(m Metric, labels []string, change func(float64) float64) {
	if r == nil {
		return
	}
	pairs := make([]string, len(m.Labels))
	for i, name := range m.Labels {
		pairs[i] = name + `="` + escaper.Replace(strings.ToValidUTF8(labels[i], "?")) + `"`
	}
	key := strings.TrimSuffix("{"+strings.Join(pairs, ",")+"}", "{}")
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.families[m.Name]
	if f == nil {
		f = &family{m.Help, map[string]float64{}}
		r.families[m.Name] = f
	}
	f.series[key] = change(f.series[key])
}

// Measure has measure called at each scrape until ctx ends. What it sets lasts for that scrape
// alone, so a figure that cannot be had is absent and not stale.
func (r *Registry) Measure(ctx context.Context, measure func(context.Context, *Registry) error) {
	r.addProbe(probe{alive: ctx, run: measure})
}

// Require makes the process ready only while check succeeds, until ctx ends.
func (r *Registry) Require(ctx context.Context, service string, check func(context.Context) error) {
	r.addProbe(probe{ctx, service, func(ctx context.Context, _ *Registry) error { return check(ctx) }})
}

func (r *Registry) addProbe(p probe) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.probes = append(r.probes, p)
	}
}

func (r *Registry) liveProbes() []probe {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.probes = slices.DeleteFunc(r.probes, func(p probe) bool { return p.alive.Err() != nil })
	return slices.Clone(r.probes)
}

func (r *Registry) write(w io.Writer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(r.families)) {
		f, kind := r.families[name], "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, f.help, kind)
		for _, labels := range slices.Sorted(maps.Keys(f.series)) {
			fmt.Fprintln(w, name+labels, strconv.FormatFloat(f.series[labels], 'f', -1, 64))
		}
	}
}
