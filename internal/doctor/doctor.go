// Package doctor tries what a role depends on, and says what to fix.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// probeLimit is how long one probe waits for a service or a mount.
const probeLimit = 30 * time.Second

// Status is how a probe came out.
type Status string

// The statuses. Inquest works in spite of a warning.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Finding is the outcome of one probe.
type Finding struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Exam gathers findings.
type Exam struct{ Findings []Finding }

// Probe returns what it saw, or what is wrong.
type Probe func(context.Context) (detail string, err error)

// Must runs a probe without which the role cannot work, and reports whether it passed.
func (e *Exam) Must(ctx context.Context, name, fix string, probe Probe) bool {
	return e.try(ctx, Finding{Name: name, Status: Failed, Fix: fix}, probe)
}

// Should runs a probe whose failure is only a warning.
func (e *Exam) Should(ctx context.Context, name, fix string, probe Probe) {
	e.try(ctx, Finding{Name: name, Status: Warning, Fix: fix}, probe)
}

func (e *Exam) try(ctx context.Context, failure Finding, probe Probe) bool {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	// A call to a hung mount heeds no context, so the probe may be left behind.
	outcome := make(chan Finding, 1)
	go func(failure Finding) {
		if detail, err := probe(ctx); err != nil {
			failure.Detail = err.Error()
			outcome <- failure
		} else {
			outcome <- Finding{Name: failure.Name, Status: OK, Detail: detail}
		}
	}(failure)
	failure.Detail = fmt.Sprintf("no answer within %s", probeLimit)
	select {
	case found := <-outcome:
		e.Findings = append(e.Findings, found)
		return found.Status == OK
	case <-ctx.Done():
		e.Findings = append(e.Findings, failure)
		return false
	}
}

// Err is an error if any probe failed.
func (e *Exam) Err() error {
	if slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Status == Failed }) {
		return errors.New("some checks failed")
	}
	return nil
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), "; ")
}

// Lines gives the findings for a terminal.
func (e *Exam) Lines() (lines []string) {
	for _, f := range e.Findings {
		lines = append(lines, fmt.Sprintf("%-7s  %s: %s", f.Status, f.Name, oneLine(f.Detail)))
		if f.Fix != "" {
			lines = append(lines, "         Fix: "+f.Fix)
		}
	}
	return lines
}
