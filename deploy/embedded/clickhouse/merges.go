package clickhouse

import (
	"context"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/inquest-hpc/inquest/internal/times"
)

// mergeNice leaves a merge a tenth of a core that something else wants, and all of one that is idle.
const mergeNice = 10

// makeMergesGiveWay lets inserts and questions go before merges. The engine's own setting for that does
// nothing without CAP_SYS_NICE, though lowering a priority needs none.
func makeMergesGiveWay(ctx context.Context) {
	// The engine starts these threads with its first table, and keeps them.
	for known := 0; times.Sleep(ctx, 500*time.Millisecond); {
		threads := mergeThreads("self")
		for _, thread := range threads {
			_ = unix.Setpriority(unix.PRIO_PROCESS, thread, mergeNice) // It is refused only if the thread is nicer already.
		}
		if known > 0 && len(threads) == known {
			return
		}
		known = len(threads)
	}
}

func mergeThreads(pid string) (ids []int) {
	tasks := "/proc/" + pid + "/task/"
	threads, _ := os.ReadDir(tasks) // Without the list, merges only keep their priority.
	for _, thread := range threads {
		name, _ := os.ReadFile(tasks + thread.Name() + "/comm")
		if id, err := strconv.Atoi(thread.Name()); err == nil && string(name) == "MergeMutate\n" {
			ids = append(ids, id)
		}
	}
	return ids
}
