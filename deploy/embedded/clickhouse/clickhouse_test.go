package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	native "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/inquest-hpc/inquest/deploy/embedded/child"
)

func TestMain(m *testing.M) {
	RunChild()
	os.Exit(m.Run())
}

// rig is a server with the table inquest.t. Each user's password is its name.
type rig struct {
	*testing.T
	settings Settings
	process  *child.Process
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t}
	library, err := Engine(t.Context(), os.Stderr)
	r.must(err)
	r.settings = Settings{Library: library, Dir: t.TempDir(), OwnerPassword: Owner, AnalystPassword: Analyst}
	r.start()
	t.Cleanup(func() { r.process.Stop() })
	r.answer("CREATE DATABASE inquest")
	r.answer("CREATE TABLE inquest.t (n UInt64) ORDER BY n")
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) start() {
	process, ports, err := Start(r.Context(), r.settings)
	r.must(err)
	r.process, r.settings.Ports = process, ports
}

func (r *rig) query(user, password, sql string) (string, error) {
	response, err := http.Post(r.settings.Ports.URL(user, password, ""), "", strings.NewReader(sql))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return strings.TrimSpace(string(body)), err
}

func (r *rig) answer(sql string) string {
	r.Helper()
	answer, err := r.query(Owner, Owner, sql)
	r.must(err)
	return answer
}

func (r *rig) queryNatively(user, password, sql string) (answer string, err error) {
	conn, err := native.Open(&native.Options{
		Addr: []string{fmt.Sprintf("127.0.0.1:%d", r.settings.Ports.Native)},
		Auth: native.Auth{Database: "inquest", Username: user, Password: password},
	})
	if err != nil {
		return "", err
	}
	defer conn.Close()
	err = conn.QueryRow(r.Context(), sql).Scan(&answer)
	return answer, err
}

func TestWrongPasswordsAndStrayBytesDoNotEndTheServer(t *testing.T) {
	r := newRig(t)
	if _, err := r.query(Owner, "wrong", "SELECT 1"); err == nil {
		t.Error("a wrong password works over HTTP")
	}
	if _, err := r.queryNatively(Owner, "wrong", "SELECT 'x'"); err == nil {
		t.Error("a wrong password works natively")
	}
	for _, port := range []int{r.settings.Ports.HTTP, r.settings.Ports.Native} {
		conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		r.must(err)
		_, err = io.WriteString(conn, "\x07stray\r\n\r\n")
		r.must(err)
		r.must(conn.(*net.TCPConn).CloseWrite())
		_, _ = io.ReadAll(conn) // Waits for the server to hang up, which it may do with a reset.
		conn.Close()
	}
	r.answer("SELECT 1")
}

// Whether the engine's threads block the signal is chance, so hanging up on a query would seldom show the fault.
func TestAClientThatHangsUpCannotEndTheServer(t *testing.T) {
	r := newRig(t)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.process.PID()))
	r.must(err)
	_, mask, _ := strings.Cut(string(status), "SigIgn:")
	var ignored uint64
	_, err = fmt.Sscanf(mask, "%x", &ignored)
	r.must(err)
	if ignored&(1<<(syscall.SIGPIPE-1)) == 0 {
		t.Errorf("SIGPIPE is not among the ignored signals, %x", ignored)
	}
}

func TestMergesGiveWayToQueries(t *testing.T) {
	r := newRig(t)
	// The system call gives 20 less the nice value.
	niceOf := func(thread int) int {
		priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, thread)
		r.must(err)
		return 20 - priority
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		threads := mergeThreads(strconv.Itoa(r.process.PID()))
		if len(threads) >= fewestMergeThreads && !slices.ContainsFunc(threads, func(id int) bool { return niceOf(id) < mergeNice }) {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("of the merging threads %v, not all give way", threads)
		}
	}
	if server, test := niceOf(r.process.PID()), niceOf(os.Getpid()); server != test {
		t.Errorf("the server's nice value is %d, and its parent's %d", server, test)
	}
}

func TestDefaultUserCanDoNothing(t *testing.T) {
	r := newRig(t)
	for _, sql := range []string{"SELECT 1", "SYSTEM STOP LISTEN TCP", "SELECT * FROM inquest.t"} {
		if _, err := r.query("default", "", sql); err == nil || !strings.Contains(err.Error(), "USER_SESSION_LIMIT_EXCEEDED") {
			t.Errorf("%s gives %v", sql, err)
		}
	}
	if _, err := r.queryNatively("default", "", "SELECT 'x'"); err == nil {
		t.Error("the default user works natively")
	}
	if answer, err := r.queryNatively(Analyst, Analyst, "SELECT currentUser()"); answer != Analyst {
		t.Errorf("the native port gives %q, %v", answer, err)
	}
}

func TestAnalystCannotWriteReadFilesOrReachHosts(t *testing.T) {
	r := newRig(t)
	var visits atomic.Int32
	otherHost := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer otherHost.Close()
	file := filepath.Join(t.TempDir(), "secret.csv")
	r.must(os.WriteFile(file, []byte("contents\n"), 0o600))
	fill := strings.NewReplacer("$FILE", file, "$DIR", filepath.Dir(file), "$URL", otherHost.URL, "$HOST", otherHost.Listener.Addr().String())
	r.answer("CREATE VIEW inquest.echo AS SELECT {text:String}")
	if got := r.answer(fill.Replace("SELECT * FROM file('$FILE')")); got != "contents" {
		t.Fatalf("the owner reads %q, so the refusals below would prove nothing", got)
	}

	for _, sql := range []string{
		"INSERT INTO inquest.t VALUES (1)",
		"ALTER TABLE inquest.t DELETE WHERE 1",
		"DELETE FROM inquest.t WHERE 1",
		"TRUNCATE TABLE inquest.t",
		"DROP TABLE inquest.t",
		"CREATE TABLE inquest.u (n UInt8) ORDER BY n",
		"CREATE TEMPORARY TABLE u (n UInt8)",
		"CREATE FUNCTION f AS x -> x",
		"SYSTEM STOP MERGES inquest.t",
		"BACKUP TABLE inquest.t TO File('$DIR/backup')",
		"INSERT INTO FUNCTION file('$DIR/written.csv') VALUES (1)",
		"SELECT 1 INTO OUTFILE '$DIR/written.csv'",
		"SELECT * FROM file('$FILE')",
		"SELECT file('$FILE')",
		"SELECT file('$FILE', '')",
		"SELECT file('$FILE') SETTINGS enable_analyzer = 0",
		"SELECT arrayMap(file, ['$FILE'])",
		"SELECT * APPLY file FROM (SELECT '$FILE')",
		"SELECT * FROM values(file('$FILE'))",
		"SELECT * FROM values('a String', (file('$FILE')))",
		"SELECT * FROM values('a String', (concat(file('$FILE'), '')))",
		"SELECT * FROM values('a String, b UInt8', (lower(file('$FILE')), 1))",
		"SELECT * FROM generateRandom(lower(file('$FILE')))",
		"SELECT * FROM inquest.echo(text = lower(file('$FILE')))",
		"SELECT * FROM view(SELECT file('$FILE'))",
		"SELECT * FROM format(Values, 'a String', $$(file('$FILE'))$$)",
		"SELECT * FROM filesystem('$DIR')",
		"SELECT * FROM numbers(length(file('$FILE')))",
		"SELECT 1 LIMIT length(file('$FILE'))",
		"SELECT 1 SETTINGS additional_result_filter = $$file('$FILE') != ''$$",
		"DESCRIBE file('$FILE')",
		"SELECT * FROM default.`$FILE`",
		"SELECT * FROM inquest.`$FILE`",
		"SELECT * FROM url('$URL', CSV)",
		"SELECT * FROM url('file://$FILE', CSV)",
		"SELECT * FROM s3('$URL/bucket/key', NOSIGN, CSV)",
		"SELECT * FROM remote('$HOST', system.one)",
		"SELECT * FROM mysql('$HOST', 'd', 't', 'u', 'p')",
		"SELECT * FROM postgresql('$HOST', 'd', 't', 'u', 'p')",
		"SELECT * FROM executable('true', CSV, 'a String')",
		"SELECT 1 AS a FORMAT AvroConfluent SETTINGS format_avro_schema_registry_url = '$URL', output_format_avro_confluent_subject = 's'",
		"SELECT 1 AS a FORMAT Protobuf SETTINGS output_format_schema = '$DIR/written.proto'",
		"SELECT 1 SETTINGS readonly = 0",
		"SELECT 1 SETTINGS max_execution_time = 0",
		"SELECT 1 SETTINGS max_memory_usage = 0",
		"SELECT 1 SETTINGS max_memory_usage = 5000000000",
		"SELECT 1 SETTINGS timeout_overflow_mode = 'break', max_execution_time = 601",
		"SELECT 'secret' FORMAT Template SETTINGS format_template_row = '$FILE'",
		"SELECT 'x' FORMAT Template SETTINGS format_template_resultset = '$FILE', format_template_row_format = '${0:CSV}'",
		"SELECT * FROM format(CSV, 'a UInt8', 'x\\n1') SETTINGS input_format_allow_errors_num = 9, input_format_record_errors_file_path = '$DIR/written.csv'",
	} {
		if answer, err := r.query(Analyst, Analyst, fill.Replace(sql)); err == nil {
			t.Errorf("%s is answered with %q", sql, answer)
		} else if strings.Contains(err.Error(), "SYNTAX_ERROR") || strings.Contains(err.Error(), "contents") {
			t.Errorf("%s is refused for the wrong reason: %v", sql, err)
		}
	}
	if files, _ := os.ReadDir(filepath.Dir(file)); len(files) != 1 || visits.Load() != 0 {
		t.Errorf("the folder holds %v, and the other host had %d visits", files, visits.Load())
	}
	if answer, err := r.query(Analyst, Analyst, "SELECT count() FROM inquest.t, numbers(3) AS n SETTINGS max_execution_time = 60"); answer != "0" {
		t.Errorf("a plain query gives %q, %v", answer, err)
	}
}

func TestKillLosesNoAcknowledgedInsert(t *testing.T) {
	r := newRig(t)
	if got := r.answer("SELECT value FROM system.merge_tree_settings WHERE name = 'fsync_after_insert'"); got != "1" {
		t.Errorf("fsync_after_insert is %s", got)
	}
	acknowledged := 0
	for range 3 {
		pid := r.process.PID()
		for first := true; ; first = false {
			if _, err := r.query(Owner, Owner, "INSERT INTO inquest.t SELECT * FROM numbers(1000)"); err != nil {
				break
			}
			acknowledged += 1000
			if first {
				time.AfterFunc(50*time.Millisecond, func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
			}
		}
		r.process.Stop()
		r.start()
		if stored, _ := strconv.Atoi(r.answer("SELECT count() FROM inquest.t")); stored < acknowledged || stored == 0 {
			t.Fatalf("%d rows were acknowledged, and %d are left", acknowledged, stored)
		}
	}
}

func TestSignalsStopTheServerCleanlyDespiteOpenConnections(t *testing.T) {
	r := newRig(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		r.answer("SELECT 1")
		r.must(syscall.Kill(r.process.PID(), signal))
		<-r.process.Exited()
		if _, err := os.Stat(filepath.Join(r.settings.Dir, "data", "status")); err == nil {
			t.Errorf("%v left the mark of an unclean stop", signal)
		}
		r.process.Stop()
		r.start()
	}
}

func TestBusyPortIsAnErrorAndNotADeafServer(t *testing.T) {
	second := newRig(t).settings
	second.Dir = t.TempDir()
	if _, _, err := Start(t.Context(), second); err == nil || !strings.Contains(err.Error(), "address already in use") {
		t.Errorf("got %v", err)
	}
}

func TestSecondServerWaitsForTheFolder(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	second := r.settings
	second.Ports = Ports{}
	if _, _, err := Start(ctx, second); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	r.answer("SELECT * FROM inquest.t")
}

func TestSiteCanAddUsersAndSettings(t *testing.T) {
	r := newRig(t)
	r.process.Stop()
	r.must(os.Mkdir(filepath.Join(r.settings.Dir, "users.d"), 0o700))
	r.must(os.WriteFile(filepath.Join(r.settings.Dir, "users.d", "grafana.xml"), []byte(`<clickhouse><users><grafana>
		<password>p</password><profile>analyst</profile><grants><query>GRANT SELECT ON inquest.*</query></grants>
		</grafana></users></clickhouse>`), 0o600))
	r.must(os.Mkdir(filepath.Join(r.settings.Dir, "config.d"), 0o700))
	r.must(os.WriteFile(filepath.Join(r.settings.Dir, "config.d", "site.xml"), []byte(`<clickhouse><mark_cache_size>4242</mark_cache_size></clickhouse>`), 0o600))
	r.start()
	if got := r.answer("SELECT value FROM system.server_settings WHERE name = 'mark_cache_size'"); got != "4242" {
		t.Errorf("mark_cache_size is %s", got)
	}
	if answer, err := r.query("grafana", "p", "SELECT count() FROM inquest.t"); answer != "0" {
		t.Errorf("got %q, %v", answer, err)
	}
}
