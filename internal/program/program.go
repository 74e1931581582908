// Package program runs other programs, and leaves nothing of them behind when they hang.
package program

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"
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

// Complaint is the first line that it printed to stderr, or else to stdout.
func (o Output) Complaint() string { return Output{Stdout: o.Stderr, Stderr: o.Stdout}.FirstLine() }

// Printable makes text from firmware or a program into one line, with single spaces.
func Printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// head keeps the start of a stream, and takes in the rest so that its writer does not block.
type head struct {
	kept []byte
	most int
}

func (h *head) Write(data []byte) (int, error) {
	h.kept = append(h.kept, data[:min(len(data), h.most-len(h.kept))]...)
	return len(data), nil
}

// Command says how to run a program. The zero value gives it no input and this process's environment.
type Command struct {
	Stdin string
	Env   []string
	// Keep is how many bytes of its output are kept, if not 64 KiB.
	Keep int
}

// Run runs a program as the zero Command does.
func Run(ctx context.Context, argv ...string) (Output, error) { return Command{}.Run(ctx, argv...) }

// Run runs a program, with no shell. When ctx ends, it is killed with all that it started.
// The error says that it could not start or was killed; an exit status is none.
func (c Command) Run(ctx context.Context, argv ...string) (Output, error) {
	const usualKeep = 64 << 10
	stdout, stderr := head{most: cmp.Or(c.Keep, usualKeep)}, head{most: usualKeep}
	mark := "INQUEST_PROGRAM_ID=" + rand.Text()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = c.Env
	cmd.Env = append(cmd.Environ(), "LC_ALL=C", mark)
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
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
		dirs, _ := filepath.Glob("/proc/[1-9]*") // The pattern is constant.
		for _, dir := range dirs {
			environment, _ := os.ReadFile(filepath.Join(dir, "environ")) // Others' processes are unreadable.
			if pid, err := strconv.Atoi(filepath.Base(dir)); err == nil && bytes.Contains(environment, []byte(mark)) {
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
	}
}
