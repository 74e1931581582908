package doctor

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"github.com/inquest-hpc/inquest/internal/config"
)

const (
	// mostSkew is well inside what verdicts allow for.
	mostSkew   = 2 * time.Second
	renewAhead = 30 * 24 * time.Hour

	fixClock = "keep every machine's clock with chrony or NTP: verdicts match faults to jobs by time"
)

// Clock asks the kernel whether anything keeps this machine's clock right.
func (e *Exam) Clock(ctx context.Context) {
	e.Should(ctx, "clock", fixClock, func(context.Context) (string, error) {
		state, err := unix.Adjtimex(&unix.Timex{})
		if err == nil && state == unix.TIME_ERROR {
			err = errors.New("not synchronised")
		}
		return "synchronised", err
	})
}

// ClockOf compares a service's clock with this machine's. The time that asking takes is not held against it.
func (e *Exam) ClockOf(ctx context.Context, service string, now func(context.Context) (time.Time, error)) {
	e.Should(ctx, service+" clock", fixClock, func(ctx context.Context) (string, error) {
		before := time.Now()
		theirs, err := now(ctx)
		if behind, ahead := before.Sub(theirs), time.Until(theirs); err == nil && behind > mostSkew {
			err = fmt.Errorf("%s behind this machine's", behind.Round(time.Second))
		} else if err == nil && ahead > mostSkew {
			err = fmt.Errorf("%s ahead of this machine's", ahead.Round(time.Second))
		}
		return "agrees with this machine's", err
	})
}

// Folder checks that the folder of a setting can be written to, or made.
func (e *Exam) Folder(ctx context.Context, setting, path string) bool {
	return e.Must(ctx, setting, "give the folder to the user who runs Inquest, or name another with --"+setting, func(context.Context) (string, error) {
		nearest := path
		for {
			_, err := os.Stat(nearest)
			if !errors.Is(err, fs.ErrNotExist) || nearest == filepath.Dir(nearest) {
				break
			}
			nearest = filepath.Dir(nearest)
		}
		if err := unix.Access(nearest+"/.", unix.W_OK|unix.X_OK); err != nil {
			return "", fmt.Errorf("cannot write to %s: %w", nearest, err)
		}
		return path + " can be written to", nil
	})
}

var (
	secretSetting      = regexp.MustCompile(`(password|secret|token|key)-file$|tls-key$`)
	certificateSetting = regexp.MustCompile(`(cert|ca)(-file)?$`)
)

// Credentials checks the secrets and certificates of every setting that has some.
func (e *Exam) Credentials(ctx context.Context, sets ...*pflag.FlagSet) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, set := range sets {
		flags.AddFlagSet(set) // The first of a name stands.
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); {
		case value == "" || !config.IsSetting(flag):
		case secretSetting.MatchString(flag.Name):
			e.Should(ctx, flag.Name, "chmod o-rwx "+value, func(context.Context) (string, error) { return private(value) })
		case certificateSetting.MatchString(flag.Name):
			e.Should(ctx, flag.Name, "renew it, and reload", func(context.Context) (string, error) { return current(value) })
		case flags.Lookup(flag.Name+"-password-file") != nil && config.HoldsPassword(value):
			e.Findings = append(e.Findings, Finding{flag.Name, Warning, "the address holds a password", "move it to a file, and name that with --" + flag.Name + "-password-file"})
		}
	})
}

func private(path string) (string, error) {
	info, err := os.Stat(path)
	if err == nil && info.Mode().Perm()&0o006 != 0 {
		err = fmt.Errorf("%s is open to every user", path)
	}
	return path + " is private", err
}

func current(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	block, rest := pem.Decode(text)
	for block != nil && block.Type != "CERTIFICATE" {
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return "", fmt.Errorf("%s holds no PEM certificate", path)
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return "", err
	}
	detail := path + " is valid until " + certificate.NotAfter.Format(time.DateOnly)
	if time.Until(certificate.NotAfter) < renewAhead {
		return "", errors.New(detail)
	}
	return detail, nil
}
