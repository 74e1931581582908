// Package store connects to ClickHouse, keeps its schema current, and writes rows to it.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

const defaultDatabase = "inquest"

// DB is a pool of connections to one ClickHouse database. It is safe for concurrent use.
type DB struct {
	conn    clickhouse.Conn
	name    string
	address string
}

// Open connects to the database that rawURL names, creating and migrating it as needed.
func Open(ctx context.Context, rawURL string) (*DB, error) {
	db, err := Connect(ctx, rawURL)
	if err != nil && errorCode(err) == codeUnknownDatabase {
		if err = createDatabase(ctx, rawURL); err == nil {
			db, err = Connect(ctx, rawURL)
		}
	}
	if err != nil {
		return nil, err
	}
	if err := db.migrateAmongOthers(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Connect is Open for a user who may only read: it leaves the schema as it is.
func Connect(ctx context.Context, rawURL string) (*DB, error) {
	options, err := parseURL(ctx, rawURL)
	if err != nil {
		return nil, err
	}
	return connect(ctx, options)
}

func connect(ctx context.Context, options *clickhouse.Options) (*DB, error) {
	db := &DB{name: options.Auth.Database, address: strings.Join(options.Addr, ",")}
	var err error
	if db.conn, err = clickhouse.Open(options); err != nil {
		return nil, fmt.Errorf("ClickHouse at %s: %w", db.address, err)
	}
	if err := db.conn.Ping(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("ClickHouse at %s: %w", db.address, err), db.Close())
	}
	return db, nil
}

func createDatabase(ctx context.Context, rawURL string) error {
	options, err := parseURL(ctx, rawURL)
	if err != nil {
		return err
	}
	name := options.Auth.Database
	options.Auth.Database = "system"
	server, err := connect(ctx, options)
	if err != nil {
		return err
	}
	defer server.Close()
	return server.conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS {name:Identifier}", clickhouse.Named("name", name))
}

// parseURL returns options for ClickHouse's HTTP port, the only one on which the server takes
// prebuilt blocks and gives every output format. A native address is asked where that port is.
func parseURL(ctx context.Context, rawURL string) (*clickhouse.Options, error) {
	if !strings.Contains(rawURL, "://") {
		rawURL = "clickhouse://" + rawURL
	}
	options, err := clickhouse.ParseDSN(rawURL)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err // The URL may hold a password.
		}
		return nil, fmt.Errorf("the ClickHouse address should look like http://user:password@host:8123/inquest: %w", err)
	}
	if options.Auth.Database == "" {
		options.Auth.Database = defaultDatabase
	}
	options.DialTimeout, options.ReadTimeout, options.MaxOpenConns = 10*time.Second, time.Hour, 32
	if options.Protocol == clickhouse.HTTP {
		return options, nil
	}
	httpURL, err := findHTTPPort(ctx, rawURL, *options)
	if err != nil {
		return nil, err
	}
	return parseURL(ctx, httpURL)
}

func findHTTPPort(ctx context.Context, rawURL string, native clickhouse.Options) (string, error) {
	native.Auth.Database = "system"
	server, err := connect(ctx, &native)
	if err != nil {
		return "", err
	}
	defer server.Close()
	u, err := url.Parse(rawURL)
	if err != nil {
		return "", err
	}
	if u.Scheme = "http"; native.TLS != nil {
		u.Scheme = "https"
	}
	var port uint16
	if err := server.conn.QueryRow(ctx, "SELECT getServerPort(?)", u.Scheme+"_port").Scan(&port); err != nil {
		return "", fmt.Errorf("ClickHouse at %s must have its %s port open: %w", server.address, u.Scheme, err)
	}
	u.Host = net.JoinHostPort(u.Hostname(), strconv.Itoa(int(port)))
	return u.String(), nil
}

// Close ends the pool's connections.
func (db *DB) Close() error { return db.conn.Close() }

// Name is the database's name.
func (db *DB) Name() string { return db.name }

// Address is the server's host and HTTP port.
func (db *DB) Address() string { return db.address }

// Export streams a query's result in any ClickHouse output format. The query cannot write.
func (db *DB) Export(ctx context.Context, format, query string) (io.ReadCloser, error) {
	// The server refuses to change this setting for a user who is read-only already.
	var readOnly uint8
	if err := db.conn.QueryRow(ctx, "SELECT toUInt8(getSetting('readonly'))").Scan(&readOnly); err != nil {
		return nil, err
	}
	if readOnly == 0 {
		ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"readonly": 1}))
	}
	return db.conn.QueryFormat(ctx, format, query)
}

const (
	codeUnknownTable    = 60
	codeUnknownDatabase = 81
)

// errorCode returns ClickHouse's number for err, or 0 if the server did not raise it.
func errorCode(err error) int32 {
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return exception.Code
	}
	return 0
}

// ServerMessage returns what ClickHouse said, if err is its refusal of a query.
func ServerMessage(err error) (string, bool) {
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return exception.Message, true
	}
	return "", false
}
