package engine_test

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// messy leaves a mount, a daemon and files that the caller cannot delete.
var messy = site.Files{
	"extra-data.d/50-mess": check(`
		mkdir "$TMP_MOUNT_PATH/host"; sudo mount --bind precious "$TMP_MOUNT_PATH/host"
		sudo install -d -o 1234 -m 700 "$TMP_MOUNT_PATH/home/alice"; sudo touch "$TMP_MOUNT_PATH/home/alice/file"
		setsid sh -c 'trap "" HUP INT TERM; exec sleep 600' &`),
	"install.d/50-daemon": site.Hook(`(trap '' HUP INT TERM; cd /host; exec sleep 600) &`),
	"install.d/60-end":    site.Hook(`touch /host/reached; eval "$ENDING"`),
}

func prepareMess(s *site.Site, ending string) {
	s.Element("messy", messy)
	s.Write("precious", site.Files{"file": "kept"})
	s.Write("out", site.Files{"image.tar": "earlier"})
	s.Set("ENDING", ending)
}

// startUntilReached starts a build of messy and returns once its last hook runs.
func startUntilReached(t *testing.T, s *site.Site, args ...string) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	var output bytes.Buffer
	// A test run in the background would otherwise hand on an ignored SIGINT.
	cmd := s.Command(append([]string{"--default-signal"}, tiny(append(args, "messy", "-o", "out/image")...)...)...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setpgid = &output, &output, true
	fixture.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	site.Await(t, "the hook", func() bool { return os.Remove(s.Path("precious/reached")) == nil })
	return cmd, &output
}

func TestSignalsLeaveNothing(t *testing.T) {
	forEachAccount(t, func(t *testing.T, s *site.Site) {
		prepareMess(s, "sleep 600")
		for _, c := range []struct {
			signal syscall.Signal
			// target is -1 for the process group, as Ctrl-C has it.
			target int
			area   string
		}{{syscall.SIGINT, -1, "--no-tmpfs"}, {syscall.SIGTERM, 1, ""}, {syscall.SIGHUP, 1, "--no-tmpfs"}} {
			cmd, output := startUntilReached(t, s, c.area)
			fixture.Check(t, syscall.Kill(c.target*cmd.Process.Pid, c.signal))
			_ = cmd.Wait()
			equal(t, "the status", cmd.ProcessState.ExitCode(), 128+int(c.signal))
			site.Contains(t, output.String(), "the build was stopped")
			s.ExpectNothingLeft()
		}
		fixture.Files{"precious/file": "kept", "out/image.tar": "earlier"}.Expect(t, s.Dir)
		equal(t, "the output folder", list(t, s, "out"), "image.tar")
	})
}

func TestNextBuildClearsUpAfterSIGKILL(t *testing.T) {
	forEachAccount(t, func(t *testing.T, s *site.Site) {
		prepareMess(s, "sleep 600")
		for _, area := range []string{"", "--no-tmpfs"} {
			cmd, _ := startUntilReached(t, s, area)
			running := list(t, s, "tmp")
			s.Run(tiny()...)
			equal(t, "a live build's folder", list(t, s, "tmp"), running)

			fixture.Check(t, cmd.Process.Kill())
			_ = cmd.Wait()
			site.Await(t, "the sandbox to end", func() bool { return s.Processes() == nil })
			s.Run(tiny()...)
			s.ExpectNothingLeft()
		}
		fixture.Files{"precious/file": "kept", "out/image.tar": "earlier"}.Expect(t, s.Dir)
		equal(t, "the output folder", list(t, s, "out"), "image.tar")
	})
}

func TestFailureLeavesNothing(t *testing.T) {
	forEachAccount(t, func(t *testing.T, s *site.Site) {
		prepareMess(s, "exit 42")
		for _, area := range []string{"", "--no-tmpfs"} {
			mustFail(t, s, 42, tiny("messy", "-o", "out/image", area)...)
			s.ExpectNothingLeft()
		}
		fixture.Files{"precious/file": "kept", "out/image.tar": "earlier"}.Expect(t, s.Dir)
		equal(t, "the output folder", list(t, s, "out"), "image.tar")
	})
}

func TestDaemonNeitherHangsNorOutlivesABuild(t *testing.T) {
	s := newSite(t)
	prepareMess(s, "(while :; do echo chatter; sleep 0.01; done) &")
	// With a disk to write, the tree is deleted while the sandbox still stands.
	site.Contains(t, s.Run(tiny("-t", "qcow2", "messy")...), "Build completed successfully")
	s.ExpectNothingLeft()
	if got := s.Read("precious/file"); got != "kept" {
		t.Errorf("the mounted folder's file holds %q", got)
	}
}

func TestClosedLogPipeLeavesNothing(t *testing.T) {
	s := newSite(t)
	prepareMess(s, "true")
	s.Run(append([]string{"sh", "-c", `"$@" | head -n 8`, "-"}, tiny("messy", "--no-tmpfs")...)...)
	s.ExpectNothingLeft()
}
