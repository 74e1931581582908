package collector

import (
	"context"

	"github.com/inquest-hpc/inquest/collector/internal/importer"
)

type (
	// Import reads files that will not grow while it does.
	Import = importer.Import
	// ImportOptions is what the user said about those files.
	ImportOptions = importer.Options
	// Input is one of them, and what became of it.
	Input = importer.Input
)

// OpenImport finds the files and recognises each. The caller closes the import.
func OpenImport(ctx context.Context, options ImportOptions) *Import {
	return importer.Open(ctx, options)
}
