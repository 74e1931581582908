package store

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The bounds of a retention. ClickHouse's expiry times end in 2106, and wrap round beyond it.
const (
	shortestRetention = time.Second
	longestRetention  = 50 * 365 * 24 * time.Hour
)

// Retention is how long a table keeps a row after its arrival.
type Retention struct {
	Table   string `json:"table"`
	Seconds int64  `json:"seconds"`
	// arrival is the expression for when a row arrived.
	arrival string
}

var (
	ttlClause   = regexp.MustCompile(` TTL (.+?) \+ toInterval(\w+)\((\d+)\)`)
	unitSeconds = map[string]int64{"Second": 1, "Minute": 60, "Hour": 3600, "Day": 86400, "Week": 7 * 86400, "Month": 30 * 86400, "Year": 365 * 86400}
)

// Retentions lists the tables whose rows expire. The tables' own definitions are the only record
// of it, so every process agrees.
func (db *DB) Retentions(ctx context.Context) ([]Retention, error) {
	type definition struct {
		Name   string `ch:"name"`
		Engine string `ch:"engine_full"`
	}
	var retentions []Retention
	err := Each(ctx, db, "SELECT name, engine_full FROM system.tables WHERE database = currentDatabase() AND startsWith(name, @prefix) ORDER BY name",
		Args{"prefix": storedPrefix}, func(table definition) error {
			if ttl := ttlClause.FindStringSubmatch(table.Engine); ttl != nil && unitSeconds[ttl[2]] > 0 {
				count, _ := strconv.ParseInt(ttl[3], 10, 64) // The pattern admits only digits.
				retentions = append(retentions, Retention{strings.TrimPrefix(table.Name, storedPrefix), count * unitSeconds[ttl[2]], ttl[1]})
			}
			return nil
		})
	return retentions, err
}

// SetRetentions changes the retention of tables, for the rows that they already hold too. It
// changes none if any is wrong.
func (db *DB) SetRetentions(ctx context.Context, wanted map[string]time.Duration) error {
	retentions, err := db.Retentions(ctx)
	if err != nil {
		return err
	}
	arrivals := map[string]string{}
	for _, retention := range retentions {
		arrivals[retention.Table] = retention.arrival
	}
	for table, keep := range wanted {
		if arrivals[table] == "" {
			return fmt.Errorf("%s is not one of the tables whose rows expire: %s", table, strings.Join(slices.Sorted(maps.Keys(arrivals)), ", "))
		} else if keep < shortestRetention || keep > longestRetention {
			return fmt.Errorf("the retention of %s must be from 1s to %dd", table, longestRetention/(24*time.Hour))
		}
	}
	for table, keep := range wanted {
		err := db.Exec(ctx, fmt.Sprintf("ALTER TABLE %s%s MODIFY TTL %s + toIntervalSecond(%d) SETTINGS mutations_sync = 1",
			storedPrefix, table, arrivals[table], keep/time.Second), nil)
		if err != nil {
			return fmt.Errorf("changing the retention of %s: %w", table, err)
		}
	}
	return nil
}

// TextIndex is the state of the optional index of the words in logs.
type TextIndex struct {
	On    bool   `ch:"present" json:"on"`
	Bytes uint64 `ch:"bytes" json:"bytes"`
}

// TextIndex says whether logs has its text index, and how much disk that takes.
func (db *DB) TextIndex(ctx context.Context) (TextIndex, error) {
	return One[TextIndex](ctx, db, `
		SELECT toBool(count()) AS present, sum(data_compressed_bytes) AS bytes FROM system.data_skipping_indices
		WHERE database = currentDatabase() AND table = 'stored_logs' AND name = 'words'`, nil)
}

// SetTextIndex adds the index and builds it for the lines already stored, or drops it.
func (db *DB) SetTextIndex(ctx context.Context, on bool) error {
	if !on {
		return db.Exec(ctx, "ALTER TABLE stored_logs DROP INDEX IF EXISTS words", nil)
	}
	// Indexing an expression, not the column, means that a query gives the same rows with or without it.
	if err := db.Exec(ctx, "ALTER TABLE stored_logs ADD INDEX IF NOT EXISTS words lower(message) TYPE text(tokenizer = splitByNonAlpha)", nil); err != nil {
		return err
	}
	return db.Exec(ctx, "ALTER TABLE stored_logs MATERIALIZE INDEX words SETTINGS mutations_sync = 1", nil)
}
