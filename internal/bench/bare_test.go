package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// post sends a statement to ClickHouse's HTTP port, with no driver in between.
func (s services) post(statement string, body io.Reader) ([]byte, error) {
	address, err := url.Parse(s.ClickHouseURL)
	if err != nil {
		return nil, err
	}
	address.RawQuery = url.Values{
		"database": {strings.TrimPrefix(address.Path, "/")}, "query": {statement},
		"async_insert": {"0"}, "optimize_on_insert": {"0"},
	}.Encode()
	address.Path = "/"
	response, err := http.Post(address.String(), "application/octet-stream", body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(string(answer))
	}
	return answer, err
}

// oneBlock builds the dictionary of nodes anew, or each block would carry that of a whole part.
const oneBlock = `SELECT * REPLACE (toLowCardinality(concat(CAST(node, 'String'), '')) AS node) FROM (%s)
	SETTINGS max_block_size = 1000000, preferred_block_size_bytes = 0 FORMAT Native`

// insertAgain empties a table, and times the insert of what the queries had found in it. Each
// gives one Native block, held in memory and already sorted, and two are sent at a time. No
// client could do less work, so this is the ceiling.
func (s services) insertAgain(b *testing.B, table string, queries []string) time.Duration {
	blocks := make([][]byte, len(queries))
	for i, query := range queries {
		var err error
		blocks[i], err = s.post(fmt.Sprintf(oneBlock, query), nil)
		must(b, err)
	}
	count := "SELECT count() AS n FROM " + table
	rows := s.number(b, count)
	must(b, s.db.Exec(b.Context(), "TRUNCATE TABLE "+table+" SYNC", nil))
	var inserts errgroup.Group
	inserts.SetLimit(2)
	began := time.Now()
	for _, block := range blocks {
		inserts.Go(func() error {
			_, err := s.post("INSERT INTO "+table+" FORMAT Native", bytes.NewReader(block))
			return err
		})
	}
	must(b, inserts.Wait())
	elapsed := time.Since(began)
	if again := s.number(b, count); again != rows {
		b.Fatalf("%d rows of %d were inserted again", again, rows)
	}
	return elapsed
}
