package cache

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/buildrecord"
)

const hooksMountPoint = "/tmp/in_target.d"

var (
	kernelMounts = []string{"/proc", "/sys", "/dev"}
	// A package manager checks what it takes from these against its index.
	packageCaches = []string{"/var/cache/apt/archives", "/var/cache/dnf", "/var/cache/libdnf5", "/var/cache/yum", "/tmp/yum", pipCache}
)

func (c *Cache) mountPoints() []string {
	points, err := chroot.MountPoints(c.Root)
	if err != nil {
		return []string{err.Error()}
	}
	for i := range points {
		points[i] = strings.TrimPrefix(points[i], c.Root)
	}
	return points
}

// outsideInfluence names any state that a step could share with others, or with
// the host, but that is not in the tree.
func (c *Cache) outsideInfluence() *buildrecord.Cause {
	for _, point := range c.mountPoints() {
		belowKernel := slices.ContainsFunc(kernelMounts, func(top string) bool { return strings.HasPrefix(point+"/", top+"/") })
		if !belowKernel && point != hooksMountPoint && !slices.Contains(packageCaches, point) {
			return &buildrecord.Cause{Kind: buildrecord.Mounted, Name: "/" + strings.TrimPrefix(point, "/")}
		}
	}
	if shared, _ := os.ReadDir(c.Root + "/dev/shm"); len(shared) > 0 {
		return &buildrecord.Cause{Kind: buildrecord.SharedMemory}
	}
	// A pipeline's other half may outlive its hook by a moment.
	const patience, pause = 10, 10 * time.Millisecond
	for try := 0; ; try++ {
		name := c.leftoverProcess()
		if name == "" {
			return nil
		}
		if try == patience {
			return &buildrecord.Cause{Kind: buildrecord.Process, Name: name}
		}
		time.Sleep(pause)
	}
}

func (c *Cache) leftoverProcess() string {
	for pid, name := range c.Sandbox.Others() {
		if !c.harmless[pid] {
			return name
		}
	}
	return ""
}
