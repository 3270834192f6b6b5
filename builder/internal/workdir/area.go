package workdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/chroot"
)

// Area is a place to work in, at a fixed path in the sandbox.
type Area struct {
	Path string
	// OnDisk is the host folder behind it, or empty if it is in memory.
	OnDisk string
	// Warning is what its filesystem lacks for some builds, or empty.
	Warning string
}

// Mount makes an area at path, in memory if asked and able, else below dir.
func Mount(dir, path string, inMemory bool) (Area, error) {
	if inMemory {
		if err := chroot.MountMemory(path); err != nil {
			return Area{}, err
		}
		// Before Linux 6.6 tmpfs has no user attributes for the metadata record.
		if holdsAttributes(path) {
			// Its default is half of the machine's memory, whatever the limit.
			return Area{Path: path}, unix.Mount("", path, "", unix.MS_REMOUNT, fmt.Sprint("size=", Memory()/2))
		}
		if err := chroot.Unmount(path); err != nil {
			return Area{}, err
		}
	}
	area := Area{Path: path, OnDisk: filepath.Dir(dir)}
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) == nil && fs.Flags&unix.ST_NOEXEC != 0 {
		return area, fmt.Errorf("the work area %s is mounted noexec; set TMP_DIR to a folder where programs may run", area.OnDisk)
	}
	if full := (Area{Path: dir, OnDisk: area.OnDisk}).Full(); full != "" {
		return area, errors.New(full)
	}
	backing := filepath.Join(dir, filepath.Base(path))
	if err := os.Mkdir(backing, 0o755); err != nil {
		return area, fmt.Errorf("%w; set TMP_DIR to another folder", err)
	}
	// Neither of these may pass from the host's folder to the image's files.
	_ = unix.Removexattr(backing, "system.posix_acl_default")
	if err := os.Chmod(backing, 0o755); err != nil {
		return area, err
	}
	if err := holdsOwners(backing); err != nil {
		return area, errors.New(unfit(backing, area.OnDisk, fmt.Sprintf("give files an image's owners (%v)", err)))
	}
	if !holdsAttributes(backing) {
		area.Warning = unfit(backing, area.OnDisk, "store extended attributes, which device nodes, capabilities and large ids need")
	} else if limit, limited := MemoryLimit(); limited && fs.Type == unix.TMPFS_MAGIC && limit < int64(fs.Blocks)*fs.Bsize {
		area.Warning = unfit(backing, area.OnDisk, fmt.Sprintf("hold more than the memory limit of %d MiB", limit>>20))
	}
	return area, chroot.Bind(backing, path)
}

// IsFull reports whether a folder's filesystem is out of space or of inodes.
func IsFull(dir string) bool {
	// A failed writer often frees a little before it exits.
	const fewBytes, fewInodes = 32 << 20, 16
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return false
	}
	// A filesystem without a limit gives 0 as its total.
	return fs.Blocks > 0 && int64(fs.Bavail)*fs.Bsize <= fewBytes || fs.Files > 0 && fs.Ffree <= fewInodes
}

// Full explains what to do if the area is out of space, and is empty otherwise.
func (a Area) Full() string {
	if !IsFull(a.Path) {
		return ""
	}
	if a.OnDisk == "" {
		return "the work area in memory is full; build on disk with --no-tmpfs"
	}
	return fmt.Sprintf("the work area %s is full; free space there or set TMP_DIR to a larger one", a.OnDisk)
}
