package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/inquest-hpc/inquest/internal/sim"
	"github.com/inquest-hpc/inquest/schemas/hostlist"
)

const (
	searchedDays  = 12
	searchedNodes = 4096
	// tries is how often each kind of question is put in a round. None is put twice, so no cache has its answer.
	tries = 7
)

// question is one search, as each store is asked it, and how many lines it must find.
type question struct {
	ours  url.Values
	peers string
	// lines is 0 for any number but none.
	lines int
}

// BenchmarkBesideVictoriaLogs loads twelve days of lines into both, and puts the same questions over HTTP.
// VictoriaLogs is asked for whole words in their own case, which is its quickest way.
func BenchmarkBesideVictoriaLogs(b *testing.B) {
	inquest, f, lines := program(b, "inquest"), newFigures(b), *floodLines
	file, kinds, questions := writeSearched(b, lines, *rounds*tries+1)
	peer := startVictoriaLogs(b)
	began := time.Now()
	peer.load(b, file, lines)
	f.add("load, VictoriaLogs, s", time.Since(began).Seconds())
	theirs := peer.settledSize(b)

	withServices(b, func(s services) {
		elapsed, _ := timeCommand(b, exec.CommandContext(b.Context(), inquest, "import", "--data", s.dir, file))
		f.add("load, Inquest, s", elapsed.Seconds())
		began := time.Now()
		running := startServer(b, inquest, "serve", "--data", s.dir)
		defer running.stop(b)
		s.awaitFilters(b)
		f.add("from starting serve to the last filter, s", time.Since(began).Seconds())
		s.awaitMerges(b)
		ours := s.number(b, `SELECT sum(bytes_on_disk) AS n FROM system.parts WHERE active AND (table = 'stored_logs' OR table LIKE 'bloom%')`)
		f.add("bytes a line, VictoriaLogs", theirs/float64(lines))
		f.add("bytes a line, Inquest's lines and filters", float64(ours)/float64(lines))
		f.add("bytes a line, all Inquest's tables", float64(s.number(b, "SELECT sum(bytes_on_disk) AS n FROM system.parts WHERE active"))/float64(lines))
		f.add("disk of lines and filters over VictoriaLogs'", float64(ours)/theirs)

		for _, kind := range kinds {
			askBoth(b, running, peer, questions[kind][0])
			for some := range slices.Chunk(questions[kind][1:], tries) {
				var ours, theirs []float64
				for _, q := range some {
					one, other := askBoth(b, running, peer, q)
					ours, theirs = append(ours, one), append(theirs, other)
				}
				slices.Sort(ours)
				slices.Sort(theirs)
				f.add(kind+", Inquest, ms", 1000*quantile(ours, 0.5))
				f.add(kind+", VictoriaLogs, ms", 1000*quantile(theirs, 0.5))
				f.add(kind+", times as fast", quantile(theirs, 0.5)/quantile(ours, 0.5))
			}
		}
	})
}

// writeSearched returns a flood with words and serial numbers strewn in, and count questions of each kind.
func writeSearched(b *testing.B, lines, count int) (path string, kinds []string, questions map[string][]question) {
	const rare, id, common, nodes = "a word in ten lines", "a serial number", "the newest 100 with a common word", "twelve hours of 64 nodes"
	commonWords := strings.Fields(`Accepted publickey Deactivated successfully Consumed Waiting opened Connection Selected
		affinity Applied catalog Purged credentials expiring umounted Backend refreshed succeeded DHCPACK renewal apparmor interrupt lowering`)
	random, span := rand.New(rand.NewPCG(1, 2)), searchedDays*24*time.Hour
	spell := func(letters string, length int) string {
		word := make([]byte, length)
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		return string(word)
	}
	questions, strewn := map[string][]question{}, map[int]string{}
	ask := func(kind, word string, times int, message string) {
		questions[kind] = append(questions[kind], question{
			url.Values{"text": {word}, "limit": {"100"}}, word + " | sort by (_time desc) | limit 100", times,
		})
		for wanted := len(strewn) + times; message != "" && len(strewn) < wanted; {
			if at := random.IntN(lines); strewn[at] == "" {
				strewn[at] = fmt.Sprintf(message, word)
			}
		}
	}
	for i := range count {
		ask(rare, spell("eeettaaooiinnsshrdlcumwfgypbvk", 7+i%4), 10, "slurmstepd[4242]: prolog of %s took too long")
		ask(id, spell("SZ", 1)+spell("0123456789012345678ABCDEFGHJKLMN", 11), 1, "smartd[977]: Device: /dev/sda, S/N:%s, self-test passed")
		ask(common, commonWords[i%len(commonWords)], 100, "")
		names, since := make([]string, 64), sim.DefaultStart.Add(time.Duration(random.IntN(searchedDays*24-12))*time.Hour)
		for first, n := random.IntN(searchedNodes-len(names)), 0; n < len(names); n++ {
			names[n] = sim.NodeName(first + n)
		}
		from, to := since.Format(time.RFC3339), since.Add(12*time.Hour).Format(time.RFC3339)
		questions[nodes] = append(questions[nodes], question{
			ours:  url.Values{"nodes": {hostlist.Fold(names)}, "since": {from}, "until": {to}, "limit": {"1000000"}},
			peers: fmt.Sprintf("{hostname in (%s)} _time:[%s, %s) | sort by (_time)", strings.Join(names, ","), from, to),
		})
	}

	config := flood(lines)
	config.Nodes, config.Step = searchedNodes, (span / time.Duration(lines)).Truncate(time.Microsecond)
	flooded, flooding := io.Pipe()
	go func() { flooding.CloseWithError(sim.WriteLines(flooding, config)) }()
	file, err := os.Create(filepath.Join(b.TempDir(), "messages"))
	must(b, err)
	in, out := bufio.NewScanner(flooded), bufio.NewWriterSize(file, 1<<20)
	for at := 0; in.Scan(); at++ {
		line := in.Bytes()
		if message, found := strewn[at]; found {
			fields := bytes.Fields(line)
			line = fmt.Appendf(nil, "%s %s %s", fields[0], fields[1], message)
		}
		_, _ = out.Write(line) // Flush reports it.
		_ = out.WriteByte('\n')
	}
	must(b, in.Err())
	must(b, out.Flush())
	must(b, file.Sync())
	must(b, file.Close())
	return file.Name(), []string{rare, id, common, nodes}, questions
}

// askBoth returns the seconds that each took to send its whole answer, and fails unless those agree.
func askBoth(b *testing.B, ours server, peer victoriaLogs, q question) (oursTook, peerTook float64) {
	describe := func(at time.Time, node, message string) string {
		return fmt.Sprint(at.UnixMicro(), " ", node, " ", message)
	}
	var found, peerFound []string
	began := time.Now()
	answer := fetch(b, ours.url+"/api/v1/logs?"+q.ours.Encode(), ours.token)
	oursTook, began = time.Since(began).Seconds(), time.Now()
	peerAnswer := peer.query(b, q.peers)
	peerTook = time.Since(began).Seconds()

	var lines []struct {
		Time          time.Time `json:"ts"`
		Node, Message string
	}
	must(b, json.Unmarshal(answer, &lines))
	for _, line := range lines {
		found = append(found, describe(line.Time, line.Node, line.Message))
	}
	for text := range bytes.Lines(peerAnswer) {
		var line peerLine
		must(b, json.Unmarshal(text, &line))
		peerFound = append(peerFound, describe(line.Time, line.Hostname, line.Message))
	}
	slices.Sort(peerFound)
	if len(found) == 0 || q.lines > 0 && len(found) != q.lines || !slices.Equal(found, peerFound) {
		b.Fatalf("%s: Inquest gave %d lines, and VictoriaLogs %d or others", q.peers, len(found), len(peerFound))
	}
	return oursTook, peerTook
}

func fetch(b *testing.B, address, token string) []byte {
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, address, nil)
	must(b, err)
	request.Header.Set("Accept-Encoding", "identity")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	must(b, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if must(b, err); response.StatusCode != http.StatusOK {
		b.Fatalf("%s: %s", address, answer)
	}
	return answer
}

type victoriaLogs struct{ url string }

type peerLine struct {
	Time     time.Time `json:"_time"`
	Hostname string    `json:"hostname"`
	Message  string    `json:"_msg"`
}

// startVictoriaLogs builds it from its module, unless INQUEST_BENCH_BIN has it.
func startVictoriaLogs(b *testing.B) victoriaLogs {
	dir := os.Getenv("INQUEST_BENCH_BIN")
	if dir == "" {
		dir = b.TempDir()
		install := exec.Command("go", "install", "github.com/VictoriaMetrics/VictoriaLogs/app/victoria-logs@v1.52.2")
		install.Env = append(os.Environ(), "GOBIN="+dir)
		if output, err := install.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
	}
	address := freeAddress(b)
	running := start(b, exec.Command(filepath.Join(dir, "victoria-logs"),
		"-httpListenAddr="+address, "-storageDataPath="+b.TempDir(), "-retentionPeriod=100y"))
	b.Cleanup(func() { running.stop(b) })
	awaitListener(b, address)
	return victoriaLogs{"http://" + address}
}

func (v victoriaLogs) query(b *testing.B, logsQL string) []byte {
	return fetch(b, v.url+"/select/logsql/query?query="+url.QueryEscape(logsQL), "")
}

// load posts a file's lines over several connections, split into the fields that Inquest keeps.
func (v victoriaLogs) load(b *testing.B, path string, lines int) {
	const connections, bodyBytes = 4, 4 << 20
	file, err := os.Open(path)
	must(b, err)
	defer file.Close()
	var posts errgroup.Group
	posts.SetLimit(connections)
	post := func(body []byte) {
		posts.Go(func() error {
			response, err := http.Post(v.url+"/insert/jsonline?_stream_fields=hostname", "application/stream+json", bytes.NewReader(body))
			if err != nil {
				return err
			}
			return response.Body.Close()
		})
	}
	var body []byte
	in := bufio.NewScanner(file)
	for in.Scan() {
		stamp, rest, _ := bytes.Cut(in.Bytes(), []byte(" "))
		host, rest, _ := bytes.Cut(rest, []byte(" "))
		tag, message, _ := bytes.Cut(rest, []byte(": "))
		program, pid, _ := bytes.Cut(bytes.TrimSuffix(tag, []byte("]")), []byte("["))
		// The flood is printable ASCII, in which only the quotation mark needs escaping.
		body = fmt.Appendf(body, `{"_time":"%s","hostname":"%s","app_name":"%s","proc_id":"%s","_msg":"%s"}`+"\n",
			stamp, host, program, pid, bytes.ReplaceAll(message, []byte(`"`), []byte(`\"`)))
		if len(body) >= bodyBytes {
			post(body)
			body = make([]byte, 0, bodyBytes+4096)
		}
	}
	post(body)
	must(b, in.Err())
	must(b, posts.Wait())
	awaitWithin(b, 10*time.Minute, "VictoriaLogs' lines", func() bool {
		return bytes.Contains(v.query(b, "* | count() n"), fmt.Appendf(nil, `"%d"`, lines))
	})
}

// settledSize waits until it has flushed and merged all that it will, and returns its bytes on disk.
func (v victoriaLogs) settledSize(b *testing.B) float64 {
	sum := func(prefix string) (total float64) {
		for line := range strings.Lines(string(fetch(b, v.url+"/metrics", ""))) {
			if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
				value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
				must(b, err)
				total += value
			}
		}
		return total
	}
	awaitWithin(b, time.Hour, "VictoriaLogs' merges", func() bool {
		return sum("vl_active_merges")+sum(`vl_storage_rows{type="storage/inmemory"}`) == 0
	})
	return sum("vl_data_size_bytes")
}
