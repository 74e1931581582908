package clickhouse

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"unsafe"

	"github.com/creack/pty"
	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/inquest-hpc/inquest/deploy/embedded/child"
)

// serve runs clickhouse-local, which is a server for as long as it waits for more queries.
func serve(ctx context.Context, settings Settings, ready func(Ports)) error {
	// The engine would carry on, deaf, if a port were taken.
	if err := child.CheckPorts(settings.Ports.HTTP, settings.Ports.Native); err != nil {
		return err
	}
	if err := os.Chdir(settings.Dir); err != nil {
		return err
	}
	if err := writeConfig(settings); err != nil {
		return err
	}
	// Unless its input is a terminal, the engine takes one client's wrong password or stray byte
	// for a fatal error of its own.
	terminal, input, err := pty.Open()
	if err != nil {
		return err
	}
	queries, moreQueries, err := os.Pipe()
	if err != nil {
		return err
	}
	defer queries.Close()
	results, output, err := os.Pipe()
	if err != nil {
		return err
	}
	if err := errors.Join(unix.Dup2(int(input.Fd()), 0), unix.Dup2(int(output.Fd()), 1)); err != nil {
		return err
	}
	go awaitPorts(results, ready)
	go makeMergesGiveWay(ctx)
	context.AfterFunc(ctx, func() {
		moreQueries.Close()
		terminal.Close()
		hangUpOnClients()
	})

	err = runEngine(settings.Library, "clickhouse",
		"--path="+filepath.Join(settings.Dir, "data"), "--config-file=config.xml", "--listen_host=127.0.0.1",
		fmt.Sprintf("--tcp_port=%d", settings.Ports.Native), fmt.Sprintf("--http_port=%d", settings.Ports.HTTP),
		"--queries-file=start.sql", fmt.Sprintf("--queries-file=/dev/fd/%d", queries.Fd()),
		"--interactive", "--history_file=/dev/null", "--disable_suggestion", "--log-level=warning")
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(errors.New("the engine stopped"), err)
}

// hangUpOnClients spares a stopping engine its five-second wait for idle connections.
func hangUpOnClients() {
	descriptors, _ := os.ReadDir("/proc/self/fd") // Without the list, stopping is only slower.
	for _, entry := range descriptors {
		fd, _ := strconv.Atoi(entry.Name())
		if _, err := unix.Getpeername(fd); err == nil {
			_ = unix.Shutdown(fd, unix.SHUT_RD) // The client may have just left.
		}
	}
}

// awaitPorts reads the result of the last query of start.sql.
func awaitPorts(results io.Reader, ready func(Ports)) {
	for lines := bufio.NewScanner(results); lines.Scan(); {
		var ports Ports
		if json.Unmarshal(lines.Bytes(), &ports) == nil {
			ready(ports)
		}
	}
}

// runEngine loads the library and blocks in its main function.
func runEngine(library string, args ...string) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return fmt.Errorf("loading the engine: %w", err)
	}
	var (
		setSignalHandlers func(enabled int32)
		commandLine       func(argc int32, argv unsafe.Pointer) uintptr
		resultError       func(result uintptr) string
	)
	for name, function := range map[string]any{
		"chdb_set_signal_handlers_enabled": &setSignalHandlers,
		"chdb_query_cmdline":               &commandLine,
		"chdb_result_error":                &resultError,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return fmt.Errorf("%s is not a recent chDB library: %w", library, err)
		}
		purego.RegisterFunc(function, address)
	}

	var pinned runtime.Pinner
	defer pinned.Unpin()
	argv := make([]*byte, len(args)+1)
	for i, arg := range args {
		if argv[i], err = unix.BytePtrFromString(arg); err != nil {
			return err
		}
		pinned.Pin(argv[i])
	}
	setSignalHandlers(0)
	// A write to a client that has hung up raises SIGPIPE. The library blocks it only in the thread that loaded it and
	// in those started from there, and Go may have moved this call to another.
	signal.Ignore(unix.SIGPIPE)
	if message := resultError(commandLine(int32(len(args)), unsafe.Pointer(&argv[0]))); message != "" {
		return errors.New(message)
	}
	return nil
}
