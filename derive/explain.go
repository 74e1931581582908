package derive

import (
	"context"

	"github.com/inquest-hpc/inquest/derive/internal/casefile"
	"github.com/inquest-hpc/inquest/derive/internal/verdict"
	"github.com/inquest-hpc/inquest/schemas"
	"github.com/inquest-hpc/inquest/store"
)

// Finding is a verdict and its grounds.
type Finding = verdict.Finding

// Explain decides why a run ended, by the same means as the verdicts table, and gives the evidence.
func Explain(ctx context.Context, db *store.DB, site *schemas.Site, run schemas.Run) (Finding, error) {
	return casefile.Clerk{DB: db, Site: site}.Explain(ctx, run)
}

// Exit decodes how a run or step ended, as in "signal 6 (abort)". It is empty for a clean or unknown exit.
func Exit(code, signal *int32) string { return verdict.Exit(code, signal) }
