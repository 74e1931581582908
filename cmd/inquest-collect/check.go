package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/adrg/xdg"
	"github.com/spf13/pflag"

	"github.com/inquest-hpc/inquest/collector"
	"github.com/inquest-hpc/inquest/internal/config"
)

const checkHelp = `Run this machine's health checks, with no server. With no name, the quick bucket runs.
Exits 0 if they pass, 1 if one fails, 3 if one hangs or cannot tell, and 2 for a mistake in the settings.

Usage:
  inquest-collect check run --local [CHECK|BUCKET]... [flags]
  inquest-collect check list

Flags:
%s`

// check runs `inquest-collect check`, and returns its exit status.
func check(args []string) int {
	exit, err := runCheck(args)
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintf(os.Stderr, "inquest-collect: %v\nRun 'inquest-collect check --help' for usage.\n", err)
		return exitUsage
	}
	return exit
}

func runCheck(args []string) (exit int, err error) {
	var checks collector.LocalChecks
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	flags.Usage = func() { fmt.Printf(checkHelp, flags.FlagUsages()) }
	configPath := flags.String("config", "", "YAML `file` of settings (default: inquest/inquest.yaml in ~/.config or /etc)")
	flags.Bool("local", true, "check this machine, the only one that inquest-collect can")
	flags.BoolVar(&checks.JSON, "json", false, "print a JSON array")
	flags.BoolVar(&checks.Quiet, "quiet", false, collector.QuietUsage)
	config.Declare(flags, func(flags *pflag.FlagSet) {
		flags.StringVar(&checks.Data, "data", filepath.Join(xdg.DataHome, "inquest"), "`folder` that holds the default --state")
		flags.StringVar(&checks.Cluster, "cluster", "default", "the cluster's `name`")
		checks.AddFlags(flags)
	})
	if err := flags.Parse(args); err != nil {
		return 0, err
	}
	file, err := config.Load(*configPath)
	if err == nil {
		err = file.Apply(flags)
	}
	switch {
	case err != nil:
		return 0, err
	case flags.Arg(0) == "list" && flags.NArg() == 1:
		return 0, checks.List(os.Stdout)
	case flags.Arg(0) != "run":
		return 0, errors.New("check needs one of: run, list")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return checks.Run(ctx, flags.Args()[1:], os.Stdout, os.Stderr)
}
