package chroot

import (
	"os"
	"path/filepath"
	"strconv"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// The /dev and /sys that images get. The mount and chroot stand-ins use them too.
const (
	devDir = Dir + "/dev"
	sysDir = Dir + "/sys"
)

var (
	devices     = []string{"full", "null", "random", "tty", "urandom", "zero"}
	deviceLinks = map[string]string{
		"fd":     "/proc/self/fd",
		"ptmx":   "pts/ptmx",
		"stderr": "/proc/self/fd/2",
		"stdin":  "/proc/self/fd/0",
		"stdout": "/proc/self/fd/1",
	}
	// Packages read these to learn about the machine, which is not the node.
	hiddenSysDirs = []string{"firmware", "fs/selinux"}
)

// mountProc mounts a /proc through which not even root changes the host.
func mountProc(target string, first int) (err error) {
	if first == 1 {
		err = mountNew("proc", target, unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	} else if err = Bind("/proc", target); err == nil {
		// The masks stay. systemctl and ischroot look at process 1 to learn
		// that they are in a chroot, and Executable is found there.
		err = mount("/proc/"+strconv.Itoa(first), target+"/1", "", unix.MS_BIND, "")
	}
	if err != nil {
		return err
	}
	for _, name := range []string{"sys", "sysrq-trigger"} {
		path := filepath.Join(target, name)
		if err := BindReadOnly(path, path); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	return nil
}

func prepareKernelMounts() error {
	if err := prepareDev(); err != nil {
		return err
	}
	// A user namespace may not mount sysfs without its own network.
	if err := BindReadOnly("/sys", sysDir); err != nil {
		return err
	}
	for _, name := range hiddenSysDirs {
		path := filepath.Join(sysDir, name)
		if _, err := os.Stat(path); err == nil {
			if err := mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "mode=755"); err != nil {
				return err
			}
		}
	}
	return nil
}

func prepareDev() error {
	if err := MountMemory(devDir); err != nil {
		return err
	}
	for _, name := range devices {
		// Read-only guards the host node's mode and owner; I/O still works.
		if err := BindReadOnly("/dev/"+name, filepath.Join(devDir, name)); err != nil {
			return err
		}
	}
	for name, target := range deviceLinks {
		if err := os.Symlink(target, filepath.Join(devDir, name)); err != nil {
			return err
		}
	}
	if err := mountNew("tmpfs", devDir+"/shm", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"); err != nil {
		return err
	}
	return mountNew("devpts", devDir+"/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620,gid=5")
}

// MountKernel gives the image at root its /proc, a small /dev and a read-only /sys.
func (s *Sandbox) MountKernel(root string) error {
	for _, m := range []struct{ source, name string }{{"/proc", "proc"}, {devDir, "dev"}, {sysDir, "sys"}} {
		target, err := securejoin.SecureJoin(root, m.name)
		if err != nil {
			return err
		}
		if err := Bind(m.source, target); err != nil {
			return err
		}
	}
	return nil
}
