package machine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/inquest-hpc/inquest/collector/internal/sensors"
)

// Output is what a program printed, and how it ended.
type Output struct {
	Stdout, Stderr string
	// Exit is its exit status, or -1 if a signal ended it.
	Exit int
}

// FirstLine is the first that it printed, to stdout or else to stderr.
func (o Output) FirstLine() string {
	line, _, _ := strings.Cut(cmp.Or(strings.TrimSpace(o.Stdout), strings.TrimSpace(o.Stderr)), "\n")
	return Printable(line)
}

// head keeps the start of a stream, and takes in the rest so that its writer does not block.
type head struct{ kept []byte }

func (h *head) Write(data []byte) (int, error) {
	const most = 64 << 10
	h.kept = append(h.kept, data[:min(len(data), most-len(h.kept))]...)
	return len(data), nil
}

// Run runs a program, with no shell. When ctx ends, it is killed with all that it started.
// The error says that it could not start or was killed; an exit status is none.
func Run(ctx context.Context, argv ...string) (Output, error) {
	var stdout, stderr head
	mark := "INQUEST_PROGRAM_ID=" + rand.Text()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", mark)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// A child left in the background may hold the pipes open for ever.
	cmd.WaitDelay = 500 * time.Millisecond
	cmd.Cancel = func() error {
		err := syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		killMarked(mark)
		return err
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Output{}, err
	}
	output := Output{string(stdout.kept), string(stderr.kept), cmd.ProcessState.ExitCode()}
	if !cmd.ProcessState.Exited() {
		return output, ctx.Err()
	}
	return output, nil
}

// killMarked ends the descendants that left the process group, as those of setsid, timeout and
// mpirun do. They are known by the variable that they inherited.
func killMarked(mark string) {
	// One may fork between being listed and being killed, so the list is made again.
	const mostRounds = 5
	for round, found := 0, true; found && round < mostRounds; round++ {
		found = false
		for _, dir := range Glob("/proc", "[1-9]*") {
			environment, _ := os.ReadFile(filepath.Join(dir, "environ")) // Others' processes are unreadable.
			if pid, err := strconv.Atoi(filepath.Base(dir)); err == nil && bytes.Contains(environment, []byte(mark)) {
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
	}
}

// QueryNVIDIA gives nvidia-smi's fields for each GPU, by its address. There are none if the node
// lacks the GPUs or the tool.
func (m Machine) QueryNVIDIA(ctx context.Context, fields ...string) (map[string][]string, error) {
	present := false
	for _, gpu := range m.GPUs() {
		present = present || gpu.Vendor == NVIDIA
	}
	if !present {
		return nil, nil
	}
	output, err := Run(ctx, "nvidia-smi", "--format=csv,noheader,nounits", "--query-gpu=pci.bus_id,"+strings.Join(fields, ","))
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	gpus := map[string][]string{}
	for line := range strings.Lines(output.Stdout) {
		if row := sensors.Cells(line, ","); len(row) == len(fields)+1 && sensors.GPUAddress(row[0]) != "" {
			gpus[sensors.GPUAddress(row[0])] = row[1:]
		}
	}
	if output.Exit != 0 {
		err = &DriverError{output}
	}
	return gpus, err
}

// DriverError says that nvidia-smi ran, and found something wrong.
type DriverError struct{ Output }

func (e *DriverError) Error() string {
	return fmt.Sprintf("nvidia-smi exited with status %d: %s", e.Exit, e.FirstLine())
}
