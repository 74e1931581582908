// Package logs finds log lines.
package logs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/inquest-hpc/inquest/query/api"
	"github.com/inquest-hpc/inquest/query/env"
	"github.com/inquest-hpc/inquest/store"
	"github.com/inquest-hpc/inquest/store/native"
)

// Find returns the newest lines that fit the request, or the first that follow its After, oldest first.
func Find(ctx context.Context, e *env.Env, request api.LogsRequest) ([]api.LogLine, error) {
	where, args, err := condition(ctx, e, request)
	if err != nil {
		return nil, err
	}
	lines := []api.LogLine{}
	err = eachWindow(ctx, e.DB, request, args, request.Limit, func(window string, args store.Args) (bool, error) {
		found, err := firstLines(ctx, e.DB, request, window+" AND "+where, args, request.Limit-len(lines))
		if len(lines) == 0 && len(found) > 0 {
			lines = found // Spares copying the usual answer.
		} else {
			lines = append(lines, found...)
		}
		return len(lines) < request.Limit, err
	})
	if !request.OldestFirst() {
		slices.Reverse(lines)
	}
	return lines, err
}

// searchSettings share out even a few granules among threads, and keep the server from remembering
// that a granule was skipped, which may hold only until its lines are announced.
const searchSettings = `
	SETTINGS merge_tree_min_rows_for_concurrent_read = 8192, merge_tree_min_bytes_for_concurrent_read = 1, use_query_condition_cache = 0`

// storedLine is a row of stored_logs. Replaced is set if it is hidden, or may have been read again whole.
type storedLine struct {
	api.LogLine
	Replaced bool `ch:"replaced"`
}

// firstLines returns the lines that meet a request's condition, in its order, up to a limit.
//
// Merging replays with FINAL takes several times as long as the search, so it tries without. All rows of a
// line have the same text and sort together: if none came twice, there was nothing to merge.
func firstLines(ctx context.Context, db *store.DB, request api.LogsRequest, where string, args store.Args, limit int) ([]api.LogLine, error) {
	columns, rest := store.Columns[api.LogLine](), " WHERE "+where+" ORDER BY ts DESC, stream DESC, line DESC LIMIT @limit"
	if request.OldestFirst() {
		rest = " WHERE " + where + " ORDER BY ts, stream, line LIMIT @limit"
	}
	rest += searchSettings
	// The rows of a line can differ in their fingerprint and their arrival.
	if request.Pattern == "" && request.ArrivedSince.IsZero() {
		var lines []api.LogLine
		single := true
		args["limit"] = limit + 1
		err := store.EachOfMany(ctx, db, "SELECT "+columns+", toBool(deleted OR partial) AS replaced FROM stored_logs"+rest, args, func(row storedLine) error {
			last := len(lines) - 1
			again := last >= 0 && lines[last].Line == row.Line && lines[last].Stream == row.Stream
			single, lines = single && !again && !row.Replaced, append(native.WithRoom(lines, 1), row.LogLine)
			return nil
		})
		if err != nil || single {
			return lines[:min(len(lines), limit)], err
		}
	}
	args["limit"] = limit
	return store.Select[api.LogLine](ctx, db, "SELECT "+columns+" FROM logs"+rest, args)
}

func condition(ctx context.Context, e *env.Env, request api.LogsRequest) (string, store.Args, error) {
	where, args, err := e.Selected(ctx, request.Selection)
	if err != nil {
		return "", nil, err
	}
	if request.Program != "" {
		where += " AND program IN @programs"
		args["programs"] = append(api.Items(request.Program), request.Program)
	}
	for i, word := range request.Words {
		name := fmt.Sprint("word", i)
		where += " AND positionCaseInsensitiveUTF8(message, @" + name + ") > 0"
		args[name] = word
	}
	if request.Severity != "" {
		rank := api.LevelRank(request.Severity)
		if rank < 0 {
			return "", nil, api.Invalid("%q is not a severity; choose from %s", request.Severity, strings.Join(api.LogLevels, ", "))
		}
		where += " AND severity IN @levels"
		args["levels"] = api.LevelsFrom(rank)
	}
	for _, bound := range []struct{ name, operator, place string }{{"before", "<", request.Before}, {"after", ">", request.After}} {
		if bound.place == "" {
			continue
		}
		var micros int64
		var stream, line uint64
		if _, err := fmt.Sscanf(bound.place+"\n", "%d.%d.%d\n", &micros, &stream, &line); err != nil {
			return "", nil, api.Invalid("%s must be a line's place, such as 1740837831000000.7.120", bound.name)
		}
		// The bound on ts alone is the one that skips data.
		where += fmt.Sprintf(" AND ts %[1]s= @%[2]s AND (ts, stream, line) %[1]s (@%[2]s, @%[2]s_stream, @%[2]s_line)", bound.operator, bound.name)
		args[bound.name], args[bound.name+"_stream"], args[bound.name+"_line"] = time.UnixMicro(micros), stream, line
	}
	if request.Pattern != "" {
		where += " AND " + ofPatterns("(pattern = @pattern OR template = @pattern)")
		args["pattern"] = request.Pattern
	}
	if !request.ArrivedSince.IsZero() {
		where += " AND arrived >= @arrived"
		args["arrived"] = request.ArrivedSince
	}
	return where, args, nil
}
