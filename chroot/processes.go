package chroot

import (
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// procIsMasked reports whether mounts hide parts of /proc, as they do in
// containers and in hardened systemd units. The kernel then refuses a new /proc,
// and the old one would show a new PID namespace under the wrong numbers. So
// the sandbox goes without one, and its first process does that work instead.
func procIsMasked() bool {
	mounts, _ := mountinfo.GetMounts(mountinfo.PrefixFilter("/proc"))
	for _, m := range mounts {
		switch m.Mountpoint {
		// The kernel keeps all but the first empty, for what is mounted on them.
		case "/proc", "/proc/sys/fs/binfmt_misc", "/proc/fs/nfsd", "/proc/xen":
		default:
			return true
		}
	}
	return false
}

// descendants returns the processes below first, except this one. As first
// adopts every orphan, they are all that the sandbox holds.
func descendants(first int) (found []int) {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != 1 {
			if status, err := readStatus(entry.Name()); err == nil {
				children[status.parent] = append(children[status.parent], pid)
			}
		}
	}
	for queue := children[first]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		queue = append(queue, children[pid]...)
		delete(children, pid)
		if pid != os.Getpid() {
			found = append(found, pid)
		}
	}
	return found
}

// killDescendants reports whether it found any.
func killDescendants(first int) (found bool) {
	if first == 1 {
		// In a PID namespace, -1 is all of its processes but this one and init.
		return unix.Kill(-1, unix.SIGKILL) == nil
	}
	for _, pid := range descendants(first) {
		found = unix.Kill(pid, unix.SIGKILL) == nil || found
	}
	return found
}

// Others returns the processes that commands have left running, by id.
func (s *Sandbox) Others() map[int]string {
	others := map[int]string{}
	for _, pid := range descendants(s.first) {
		name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
		others[pid] = strings.TrimSpace(string(name))
	}
	return others
}

// KillOthers ends every process that commands left behind.
func (s *Sandbox) KillOthers() {
	for try := 0; try < 500 && killDescendants(s.first); try++ {
		time.Sleep(10 * time.Millisecond)
	}
}
