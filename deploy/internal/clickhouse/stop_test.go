package clickhouse

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The engine waits five seconds for an idle client. Here it is told to wait an hour, so that it stops
// only if the client is hung up on.
func TestStopDoesNotWaitForAnIdleClient(t *testing.T) {
	r := newRig(t)
	r.process.Stop()
	path := filepath.Join(r.settings.Dir, "config.d", "patience.xml")
	r.must(os.MkdirAll(filepath.Dir(path), 0o700))
	r.must(os.WriteFile(path, []byte("<clickhouse><shutdown_wait_unfinished>3600</shutdown_wait_unfinished><keep_alive_timeout>3600</keep_alive_timeout></clickhouse>"), 0o600))
	r.start()
	client, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", r.settings.Ports.HTTP))
	r.must(err)
	defer client.Close()
	_, err = io.WriteString(client, "GET /ping HTTP/1.1\r\nHost: h\r\n\r\n")
	r.must(err)
	_, err = client.Read(make([]byte, 1))
	r.must(err)

	r.must(syscall.Kill(r.process.PID(), syscall.SIGTERM))
	select {
	case <-r.process.Exited():
	case <-time.After(time.Minute):
		t.Error("the server is waiting for its client")
	}
}
