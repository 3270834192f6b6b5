package workdir

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/host/cgroup"
)

// Memory returns how many bytes this process may use: the machine's memory, or
// less under a cgroup's limit.
func Memory() int64 { return cgroup.OwnMemory().Limit(machineMemory()) }

// MemoryLimit is Memory, and reports whether a cgroup sets it.
func MemoryLimit() (limit int64, limited bool) {
	limit = Memory()
	return limit, limit < machineMemory()
}

func machineMemory() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return int64(info.Totalram) * int64(info.Unit)
}

// WatchMemory returns a function that explains a failure, if the kernel has
// since killed a process for lack of memory, and otherwise adds nothing to it.
func WatchMemory() (explain func(error) error) {
	own := cgroup.OwnMemory()
	before := own.Kills()
	return func(err error) error {
		if err == nil || own.Kills() <= before {
			return err
		}
		cause, fix := "the machine ran out of memory", "run less at once"
		if limit, limited := MemoryLimit(); limited {
			cause, fix = fmt.Sprintf("the build reached its cgroup's memory limit of %d MiB", limit>>20), "raise the limit"
		}
		return fmt.Errorf("%w\n%s, and the kernel killed a process; %s, or build on disk with --no-tmpfs and a TMP_DIR that is no tmpfs", err, cause, fix)
	}
}
