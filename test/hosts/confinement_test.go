package hosts_test

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// maskedProc hides what container engines hide.
const maskedProc host = `
	mount --bind -o ro /proc/sys /proc/sys; mount --bind /dev/null /proc/timer_list; mount -t tmpfs -o ro none /proc/fs`

// refuserName is this program as a wrapper that makes system calls fail.
const refuserName = "refuse-calls"

func refusing(t *testing.T, s *site.Site, calls ...int) host {
	self, err := os.Executable()
	fixture.Check(t, err)
	s.Set("REFUSER", self)
	var numbers []string
	for _, call := range calls {
		numbers = append(numbers, strconv.Itoa(call))
	}
	return host(`
		wrapper=(bash -c 'exec -a ` + refuserName + ` "$REFUSER" "$@"' - ` + strings.Join(numbers, ",") + ")")
}

func refuseAndExec(calls string, args []string) {
	runtime.LockOSThread()
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for call := range strings.SplitSeq(calls, ",") {
		number, _ := strconv.Atoi(call)
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: uint32(number), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		panic(errno)
	}
	path, _ := exec.LookPath(args[0])
	panic(syscall.Exec(path, args, os.Environ()))
}

func TestAConfinedBuildGivesTheSameImage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Set("SOURCE_DATE_EPOCH", "1750000000")
	s.Set("TINY_PROGRAMS", "ischroot setsid uname")
	s.Element("looks", site.Files{"install.d/50-look": site.Hook(`
		{ echo "$HOSTNAME"; uname -n; cat /proc/sys/kernel/{host,domain}name /proc/$$/comm; ischroot; } >/etc/learned
		mknod /node c 1 3
		setsid sleep 600 &>/dev/null &`)})
	s.Run(tiny("looks", "--no-cache", "-o", "free")...)
	("hostname a1b2c3; export HOSTNAME=a1b2c3; domainname example" + maskedProc + refusing(t, s, unix.SYS_SETHOSTNAME, unix.SYS_SETDOMAINNAME)).run(t, s, tiny("looks")...)
	site.Contains(t, s.ReadTar("image.tar")["/etc/learned"].Content, "localhost\nlocalhost\nlocalhost\n(none)\n50-look\n")
	s.Run("cmp", "free.tar", "image.tar")
	s.ExpectNothingLeft()
}

func TestNoProcessOutlivesAKilledBuildUnderAMaskedProc(t *testing.T) {
	t.Parallel()
	for name, target := range map[string]int{"the command": 1, "its group": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.Element("lingers", site.Files{"extra-data.d/50-linger": site.Hook(`
				(setsid setpriv --reuid 1234 sleep 600 &>/dev/null &); touch reached; sleep 600`)})
			build := asRoot(t, s).Command(maskedProc.commandLine(s, tiny("lingers"))...)
			build.SysProcAttr.Setpgid = true
			fixture.Check(t, build.Start())
			t.Cleanup(func() { _ = build.Process.Kill() })
			site.Await(t, "the hook", func() bool { _, err := os.Stat(s.Path("reached")); return err == nil })
			fixture.Check(t, syscall.Kill(target*build.Process.Pid, syscall.SIGKILL))
			_ = build.Wait()
			site.Await(t, "the end of every process", func() bool { return s.Processes() == nil })
		})
	}
}

func TestARefusedMountInAPodNamesTheProfiles(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Set("KUBERNETES_SERVICE_HOST", "192.0.2.1")
	site.Contains(t, refusing(t, s, unix.SYS_MOUNT).fail(t, s, tiny()...), "securityContext", "ingot-seccomp.json", "ingot-container")
	s.ExpectNothingLeft()
}
