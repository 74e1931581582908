// Package broker runs a single Kafka-protocol broker, franz-go's kfake, on disk in a child process.
package broker

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/inquest-hpc/inquest/deploy/internal/child"
)

// Role names the child process.
const Role = "kafka"

const user = "inquest"

// Settings describe one broker.
type Settings struct {
	Dir        string // absolute; holds the log and the data
	Port       int    // zero for any free port
	Password   string
	Disposable bool // skip fsync, for data that need not survive a power cut
}

// URL returns a broker's address, with its SCRAM-SHA-256 credentials.
func URL(port int, password string) string {
	address := url.URL{Scheme: "kafka", User: url.UserPassword(user, password), Host: fmt.Sprintf("127.0.0.1:%d", port)}
	return address.String()
}

// Start returns the broker's port once it listens.
func Start(ctx context.Context, settings Settings) (*child.Process, int, error) {
	if err := os.MkdirAll(settings.Dir, 0o700); err != nil {
		return nil, 0, err
	}
	return child.Start[int](ctx, Role, settings, filepath.Join(settings.Dir, "server.log"))
}

// RunChild takes over the process if Start made it.
func RunChild() { child.Serve(Role, serve) }

func serve(ctx context.Context, settings Settings, ready func(port int)) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", settings.Port))
	if err != nil {
		return err
	}
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ListenFn(func(_, _ string) (net.Listener, error) { return listener, nil }),
		kfake.DataDir(filepath.Join(settings.Dir, "data")),
		kfake.EnableSASL(),
		kfake.Superuser("SCRAM-SHA-256", user, settings.Password),
		kfake.DefaultNumPartitions(2),
		kfake.GroupMinSessionTimeout(100 * time.Millisecond),
		kfake.WithLogger(kfake.BasicLogger(os.Stderr, kfake.LogLevelWarn)),
		kfake.BrokerConfigs(map[string]string{
			// A partition that expiry has emptied restarts at offset 0, behind its groups.
			"log.retention.ms": "-1",
			// Space is freed by whole segments, and a restart reads all of them into memory.
			"log.segment.bytes": "8388608",
		}),
	}
	if !settings.Disposable {
		options = append(options, kfake.SyncWrites())
	}
	cluster, err := kfake.NewCluster(options...)
	if err != nil {
		return err
	}
	defer cluster.Close()
	ready(listener.Addr().(*net.TCPAddr).Port)
	debug.FreeOSMemory()
	<-ctx.Done()
	return nil
}
