package derive

import (
	"github.com/inquest-hpc/inquest/derive/internal/casefile"
	"github.com/inquest-hpc/inquest/derive/internal/echoes"
	"github.com/inquest-hpc/inquest/derive/internal/incident"
	"github.com/inquest-hpc/inquest/derive/internal/pass"
	"github.com/inquest-hpc/inquest/derive/internal/reboots"
	"github.com/inquest-hpc/inquest/derive/internal/rollups"
	"github.com/inquest-hpc/inquest/derive/internal/runs"
	"github.com/inquest-hpc/inquest/derive/internal/speeds"
)

// steps run in this order, each reading what those before it wrote.
var steps = []struct {
	name string
	run  pass.Step
}{
	{"reboots", reboots.Step},
	{"speeds", speeds.Step},
	{"echoes", echoes.Step},
	{"runs", runs.Update},
	{"incidents", incident.Update},
	{"verdicts", casefile.Update},
	{"rollups", rollups.Step},
}
