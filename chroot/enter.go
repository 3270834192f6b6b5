package chroot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Fixed paths inside the sandbox. Beside them, the host's files are where
// they always are.
const (
	// Dir is private, in memory, and free for the worker to add to.
	Dir = "/ingot-sandbox"
	// BinDir holds stand-ins, such as sudo, and belongs first on PATH.
	BinDir = Dir + "/bin"
	// Executable is this program.
	Executable = "/proc/1/exe"
)

// Config is what a worker needs to set its sandbox up.
type Config struct {
	// Caller is CurrentCaller's result from outside the sandbox.
	Caller Caller
	// MountPoint is any empty directory; nothing is written to it.
	MountPoint string
	Recorder   Recorder
}

// Sandbox is the worker's view of the namespaces that it runs in.
type Sandbox struct {
	launches chan func()
	stopped  <-chan os.Signal
	watcher  atomic.Pointer[func(Connection)]
	// first is the id of the sandbox's first process, which is 1 in a PID namespace.
	first      int
	hasOwnName bool
	// loans is nil without an OwnerRecorder.
	loans *loans
	// Unrecorded is why the Recorder is not in use, or nil. Calls that need
	// it then fail in the program that makes them.
	Unrecorded error
}

// Enter sets the sandbox up. The worker calls it once, before anything else.
func Enter(config Config) (*Sandbox, error) {
	if !isInit() {
		return nil, errors.New("chroot.Enter was called outside a sandbox")
	}
	stopped := catchStopSignals()
	s := &Sandbox{launches: make(chan func()), stopped: stopped, first: os.Getppid(), hasOwnName: setHostName()}
	workingDir, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("find the current directory: %w", err)
	}
	if err := pivotToOwnRoot(config.MountPoint, s.first); err != nil {
		return nil, explainRefusal("set up mounts", err)
	}
	if err := os.Chdir(workingDir); err != nil {
		return nil, fmt.Errorf("%w; start the build in a directory that you can read", err)
	}
	if !s.hasOwnName {
		if err := coverHostName(); err != nil {
			return nil, explainRefusal("hide the host's name", err)
		}
	}
	if err := prepareKernelMounts(); err != nil {
		return nil, explainRefusal("set up /dev and /sys", err)
	}
	if err := installStandIns(config.Caller); err != nil {
		return nil, fmt.Errorf("install stand-ins: %w", err)
	}
	if config.Caller.UID != 0 {
		if err := aliasCallerToRoot(config.Caller); err != nil {
			return nil, fmt.Errorf("set up accounts: %w", err)
		}
	}
	return s, s.startLauncher(config.Recorder)
}

// isInit reports whether the parent is runInit. /proc is still the host's, so
// the parent is found by the id that it has there.
func isInit() bool {
	status, err := readStatus("self")
	if err != nil {
		return false
	}
	commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", status.parent))
	return strings.HasPrefix(string(commandLine), initName+"\x00")
}

// pivotToOwnRoot moves to a root directory in memory that shows all of the
// host's top-level entries. That makes room for Dir without writing to the host.
func pivotToOwnRoot(root string, first int) error {
	// Slave, not private: the host's automounts must still arrive.
	if err := mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	if err := MountMemory(root); err != nil {
		return err
	}
	if err := mount("", root, "", unix.MS_UNBINDABLE, ""); err != nil {
		return err
	}
	entries, err := os.ReadDir("/")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := "/" + entry.Name(); name != "/proc" && name != Dir {
			if err := mirror(name, root+name, entry.Type()); err != nil {
				return err
			}
		}
	}
	if err := mountProc(filepath.Join(root, "proc"), first); err != nil {
		return err
	}
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("detach the host's root: %w", err)
	}
	// Private from here on, so that no unmount of ours or the host's travels.
	return mount("", "/", "", unix.MS_PRIVATE, "")
}

func mirror(source, target string, kind os.FileMode) error {
	if kind != os.ModeSymlink {
		if err := Bind(source, target); err != nil && !errors.Is(err, os.ErrPermission) && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		// What the caller cannot reach on the host is no loss in here.
		return nil
	}
	link, err := os.Readlink(source)
	if err != nil {
		return err
	}
	return os.Symlink(link, target)
}
