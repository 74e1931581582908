package ingest

import "github.com/inquest-hpc/inquest/ingest/internal/parse"

// parsers maps the format named in a chunk's header to its parser.
var parsers = map[string]parse.Func{}
