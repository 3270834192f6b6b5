// Package cgroup reads the memory limit that a container, a pod or a systemd
// unit puts on this process.
package cgroup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// Memory is this process's memory cgroup.
type Memory struct {
	// dirs starts with the process's own, and goes up as far as is mounted.
	dirs []string
}

// OwnMemory finds the cgroup. Without one, there is no limit.
func OwnMemory() Memory {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	return find(string(membership), mounts)
}

func find(membership string, mounts []*mountinfo.Info) (m Memory) {
	hasMemory := func(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) != 3 {
			continue
		}
		controllers, path := fields[1], fields[2]
		for _, mount := range mounts {
			matches := mount.FSType == "cgroup2" && controllers == "" || hasMemory(controllers) && hasMemory(mount.VFSOptions)
			// A container may be shown only its own part of the hierarchy.
			below, err := filepath.Rel(mount.Root, path)
			if !matches || err != nil || !filepath.IsLocal(below) {
				continue
			}
			for ; below != "."; below = filepath.Dir(below) {
				m.dirs = append(m.dirs, filepath.Join(mount.Mountpoint, below))
			}
			m.dirs = append(m.dirs, mount.Mountpoint)
		}
	}
	return m
}

// Limit returns the tightest limit in bytes, if it is below most, and else most.
func (m Memory) Limit(most int64) int64 {
	for _, dir := range m.dirs {
		// Past memory.high nothing is killed, but the build slows to a crawl.
		for _, name := range []string{"memory.max", "memory.high", "memory.limit_in_bytes"} {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				most = min(most, limit)
			}
		}
	}
	return most
}

// Kills counts the cgroup's processes that the kernel has killed for lack of memory.
func (m Memory) Kills() (count int) {
	for _, dir := range m.dirs {
		for _, name := range []string{"memory.events", "memory.oom_control"} {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			for line := range strings.Lines(string(text)) {
				if _, err := fmt.Sscanf(line, "oom_kill %d", &count); err == nil {
					return count
				}
			}
		}
	}
	return 0
}
