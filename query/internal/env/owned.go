package env

import (
	"context"

	"github.com/inquest-hpc/inquest/internal/api"
	"github.com/inquest-hpc/inquest/store"
)

// Owned returns the condition on the jobs table for the runs that the caller may see. It binds caller.
func Owned(ctx context.Context, args store.Args) string {
	switch caller := api.CallerOf(ctx); {
	case caller.SeesAll():
		return "true"
	case caller.Name == "":
		return "false"
	default:
		args["caller"] = caller.Name
		return "user = @caller"
	}
}
