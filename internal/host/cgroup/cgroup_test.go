package cgroup

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/moby/sys/mountinfo"
)

func TestTheTightestLimitAndTheKillsAreFound(t *testing.T) {
	const machine = 1 << 40
	for name, c := range map[string]struct {
		membership string
		mount      mountinfo.Info
		files      map[string]string
		limit      int64
		kills      int
	}{
		"a unit in a slice": {"0::/ci.slice/job.scope\n", mountinfo.Info{FSType: "cgroup2", Root: "/"}, map[string]string{
			"ci.slice/memory.max": "500\n", "ci.slice/job.scope/memory.max": "max\n", "other.slice/memory.max": "1\n",
			"ci.slice/job.scope/memory.events": "oom 3\noom_kill 2\n", "ci.slice/memory.events": "oom_kill 9\n",
		}, 500, 2},
		"a container": {"0::/\n", mountinfo.Info{FSType: "cgroup2", Root: "/"}, map[string]string{"memory.max": "700\n", "memory.high": "600\n"}, 600, 0},
		"a container on version 1": {"5:cpu:/x\n4:memory:/docker/abc\n0::/\n", mountinfo.Info{FSType: "cgroup", VFSOptions: "rw,memory", Root: "/docker/abc"},
			map[string]string{"memory.limit_in_bytes": "300\n", "memory.oom_control": "oom_kill_disable 0\noom_kill 1\n"}, 300, 1},
		"none": {"0::/user.slice\n", mountinfo.Info{FSType: "cgroup2", Root: "/"}, map[string]string{"user.slice/memory.max": "max\n"}, machine, 0},
	} {
		files := fstest.MapFS{}
		for name, content := range c.files {
			files[name] = &fstest.MapFile{Data: []byte(content)}
		}
		c.mount.Mountpoint = t.TempDir()
		if err := os.CopyFS(c.mount.Mountpoint, files); err != nil {
			t.Fatal(err)
		}
		m := find(c.membership, []*mountinfo.Info{&c.mount})
		if limit, kills := m.Limit(machine), m.Kills(); limit != c.limit || kills != c.kills {
			t.Errorf("%s: the limit is %d and the kills %d, want %d and %d", name, limit, kills, c.limit, c.kills)
		}
	}
}
