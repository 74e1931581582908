package collector

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/inquest-hpc/inquest/internal/doctor"
)

// Examine tries each source that a checked config names, with this process's rights.
func (c *Config) Examine(ctx context.Context, exam *doctor.Exam) {
	exam.Folder(ctx, "state", c.StateDir)
	for _, glob := range c.logs.tail.Globs {
		exam.Should(ctx, "tail "+glob, "check the glob, and give this user the files' group or CAP_DAC_READ_SEARCH",
			func(context.Context) (string, error) { return readable(glob) })
	}
	if c.readsKmsg() {
		exam.Should(ctx, "kmsg", "grant CAP_SYSLOG, or set kernel.dmesg_restrict=0", func(context.Context) (string, error) { return readable("/dev/kmsg") })
	}
	if c.logs.journal {
		exam.Should(ctx, "journal", "add this user to the group systemd-journal", answers("journalctl", "--system", "--lines=1", "--quiet"))
	}
	if c.slurm.on {
		exam.Must(ctx, "squeue", "check SLURM_CONF, MUNGE and that slurmctld is up", answers("squeue", "--noheader", "--format=%i"))
		exam.Should(ctx, "sacct", "check slurmdbd; without it, steps and past jobs are missing", answers("sacct", "--noheader", "--starttime=now", "--format=JobID"))
	}
}

// KafkaUse says what the collector needs of Kafka.
func (c *Config) KafkaUse() doctor.KafkaUse {
	return doctor.KafkaUse{Writes: true, PollsJobs: c.slurm.on}
}

func readable(glob string) (string, error) {
	paths, err := filepath.Glob(glob)
	if err == nil && len(paths) == 0 {
		err = errors.New("no file that this user can see matches")
	}
	for _, path := range paths {
		// Opening a pipe would wait for its writer.
		if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		_ = file.Close()
	}
	return fmt.Sprintf("%d found, and readable", len(paths)), err
}

func answers(program string, args ...string) doctor.Probe {
	return func(ctx context.Context) (string, error) {
		_, err := exec.CommandContext(ctx, program, args...).Output()
		if exit, ran := errors.AsType[*exec.ExitError](err); ran {
			err = fmt.Errorf("%s: %s", program, strings.Join(strings.Fields(string(exit.Stderr)), " "))
		}
		return program + " answers", err
	}
}
