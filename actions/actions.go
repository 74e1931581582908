// Package actions decides on corrective actions, by a site's policy, and carries them out.
package actions

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/inquest-hpc/inquest/actions/internal/carry"
	"github.com/inquest-hpc/inquest/actions/internal/history"
	"github.com/inquest-hpc/inquest/actions/internal/live"
	"github.com/inquest-hpc/inquest/actions/internal/policy"
	"github.com/inquest-hpc/inquest/actions/internal/replay"
	"github.com/inquest-hpc/inquest/actions/internal/slurm"
	"github.com/inquest-hpc/inquest/internal/bus"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

// Policy maps faults to actions.
type Policy = policy.Policy

// Example is a policy to start from.
//
//go:embed example.yaml
var Example string

// LoadPolicy reads a policy file. The error names the file and line of every mistake.
func LoadPolicy(name string, site *schemas.Site) (*Policy, error) { return policy.Load(name, site) }

// Config is a policy, and the cluster that it is for.
type Config struct {
	Policy  *Policy
	Cluster string
	Site    *schemas.Site
	DB      *store.DB
	// Bus may be nil, unless the policy really asks for checks.
	Bus *bus.Bus
	Log *slog.Logger
}

func (c Config) history() history.History {
	return history.History{DB: c.DB, Cluster: c.Cluster, Policy: c.Policy}
}

// CheckTools says which programs this machine lacks to carry a policy out. A dry run needs none.
func CheckTools(p *Policy) error {
	if p.DryRun {
		return nil
	}
	var problems []error
	if p.Drains() {
		problems = append(problems, slurm.Find())
	}
	steps := p.Breaker.Do
	for _, rule := range p.Rules {
		steps = slices.Concat(steps, rule.Do, rule.Escalate.Do)
	}
	for _, step := range steps {
		if step.Kind != schemas.ActionProgram {
			continue
		} else if _, err := exec.LookPath(step.Target); err != nil {
			problems = append(problems, fmt.Errorf("%s: the program cannot be run: %w", step.Place, errors.Unwrap(err)))
		}
	}
	return errors.Join(problems...)
}

// Run applies the policy to faults as they arrive, until ctx ends.
func Run(ctx context.Context, c Config) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	server := &live.Server{
		History: c.history(), Hands: carry.Hands{Slurm: slurm.Client{Names: c.Site.Names}, Checker: c.Bus},
		Catalogue: c.Site.Catalogue, Name: fmt.Sprint(host, ":", os.Getpid()), Log: c.Log, Now: time.Now,
	}
	return server.Run(ctx)
}

// Replay returns what the policy would have decided in a period, for some nodes or, if nodes is
// nil, for all. It changes nothing.
func Replay(ctx context.Context, c Config, since, until time.Time, nodes []string) ([]schemas.Action, error) {
	return replay.Run(ctx, c.history(), c.Site.Catalogue, since, until, nodes)
}
