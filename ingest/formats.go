package ingest

import (
	"github.com/inquest-hpc/inquest/ingest/internal/jobcomp"
	"github.com/inquest-hpc/inquest/ingest/internal/parse"
	"github.com/inquest-hpc/inquest/ingest/internal/sacct"
	"github.com/inquest-hpc/inquest/ingest/internal/scontrol"
	"github.com/inquest-hpc/inquest/ingest/internal/sinfo"
	"github.com/inquest-hpc/inquest/ingest/internal/slurmctld"
	"github.com/inquest-hpc/inquest/ingest/internal/slurmjson"
)

// parsers maps the format named in a chunk's header to its parser.
var parsers = map[string]parse.Func{
	"sacct":        sacct.Parse,
	"squeue":       sacct.Parse,
	"squeue-again": sacct.ParseAgain,
	"sinfo":        sinfo.Parse,
	"sinfo-again":  sinfo.ParseAgain,
	"slurm-json":   slurmjson.Parse,
	"jobcomp":      jobcomp.Parse,
	"scontrol":     scontrol.Parse,
	"slurmctld":    slurmctld.Parse,
	"slurmd":       slurmctld.ParseSlurmd,
}
