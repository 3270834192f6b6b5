package chroot

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// request is one held-up system call, and the way to its caller's memory and files.
type request struct {
	*supervisor
	id     uint64
	pid    int
	call   call
	args   [6]uint64
	proc   string
	status processStatus
}

// arg returns an argument of the operation, counted after those naming the file.
func (r *request) arg(i int) uint64 { return r.args[r.call.first+i] }

func (r *request) readUpTo(address uint64, size int) ([]byte, error) {
	memory, err := os.Open(r.proc + "/mem")
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	data := make([]byte, size)
	n, _ := memory.ReadAt(data, int64(address))
	return data[:n], nil
}

func (r *request) read(address uint64, size int) ([]byte, error) {
	data, err := r.readUpTo(address, size)
	if err == nil && len(data) < size {
		err = unix.EFAULT
	}
	return data, err
}

func (r *request) write(address uint64, data []byte) error {
	memory, err := os.OpenFile(r.proc+"/mem", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer memory.Close()
	_, err = memory.WriteAt(data, int64(address))
	return err
}

func (r *request) readString(address uint64) (string, error) {
	data, err := r.readUpTo(address, unix.PathMax)
	text, _, terminated := bytes.Cut(data, []byte{0})
	if err == nil && !terminated {
		err = unix.EFAULT
	}
	return string(text), err
}

func (r *request) pathArg() (string, error) {
	if r.call.path == absent {
		return "", nil
	}
	return r.readString(r.args[r.call.path])
}

// withFile passes use a path of ours for the file that the call names.
func (r *request) withFile(use func(path string) error) error {
	name, err := r.pathArg()
	if err != nil {
		return err
	}
	flags := 0
	if r.call.noFollow || r.call.atFlags != absent && r.args[r.call.atFlags]&unix.AT_SYMLINK_NOFOLLOW != 0 {
		flags = unix.O_NOFOLLOW
	}
	file, err := r.open(name, flags)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(descriptorPath(file))
}

// ownDescriptor matches how tar and glibc spell the *at calls that are missing.
var ownDescriptor = regexp.MustCompile(`(?s)^/proc/self/fd/(\d+)/*(.*)$`)

// open finds name as the caller would; an empty name is the call's descriptor.
func (r *request) open(name string, flags int) (*os.File, error) {
	start := r.proc + "/cwd"
	if match := ownDescriptor.FindStringSubmatch(name); match != nil {
		start, name = r.proc+"/fd/"+match[1], match[2]
	} else if r.call.fd != absent && int32(r.args[r.call.fd]) >= 0 && !strings.HasPrefix(name, "/") {
		start = fmt.Sprintf("%s/fd/%d", r.proc, int32(r.args[r.call.fd]))
	}
	base, err := os.OpenFile(start, unix.O_PATH, 0)
	if err != nil || name == "" {
		return base, err
	}
	defer base.Close()

	var fd int
	done := make(chan error)
	go func() {
		// Never unlocked, so the thread ends with the root that it is given.
		runtime.LockOSThread()
		err := unix.Unshare(unix.CLONE_FS)
		if err == nil {
			err = unix.Chroot(r.proc + "/root")
		}
		if err == nil {
			fd, err = unix.Openat(int(base.Fd()), name, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
		}
		done <- err
	}()
	if err := <-done; err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func descriptorPath(file *os.File) string {
	return "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
}

// processStatus is the part of /proc/PID/status that the sandbox uses.
type processStatus struct {
	parent       int
	effectiveUID int
	umask        uint32
}

func readStatus(pid string) (processStatus, error) {
	var status processStatus
	data, err := os.ReadFile("/proc/" + pid + "/status")
	for line := range strings.Lines(string(data)) {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "PPid":
			_, err = fmt.Sscan(value, &status.parent)
		case "Uid":
			_, err = fmt.Sscan(value, new(int), &status.effectiveUID)
		case "Umask":
			_, err = fmt.Sscanf(value, "%o", &status.umask)
		}
		if err != nil {
			break
		}
	}
	return status, err
}
