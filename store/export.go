package store

import (
	"context"
	"io"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// ExportTable streams the result of a query whose columns the caller does not know, in
// ClickHouse's JSONCompact format, with times in RFC 3339.
func (db *DB) ExportTable(ctx context.Context, query string, args Args) (io.ReadCloser, error) {
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"readonly": 2, "max_query_size": 256 << 20, "date_time_output_format": "iso", "output_format_json_quote_64bit_integers": 0,
		globalSubqueries: 1,
	}))
	return db.conn.QueryFormat(ctx, "JSONCompact", query, args.bound()...)
}
