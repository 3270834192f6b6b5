// Package site lets tests use the commands as a user does: real binaries, run
// by an account without privileges, in a folder of its own.
package site

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// account runs the commands when the tests run as root; make test creates it.
const account = "ingot-test"

// Checkout returns the top of the source tree.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../../..")
}

// Site is one user's working folder.
type Site struct {
	t testing.TB
	// Dir is where commands start. It holds home, tmp and elements.
	Dir string
	// Env is the commands' whole environment.
	Env      []string
	User     string
	UID, GID int
}

// New returns a site of an unprivileged account.
func New(t testing.TB) *Site {
	t.Helper()
	who, err := user.Current()
	if os.Geteuid() == 0 {
		who, err = user.Lookup(account)
	}
	if err != nil {
		t.Fatalf("%v; run make test, or: useradd --create-home %s", err, account)
	}
	return newSite(t, who)
}

// NewAsRoot returns a site of root, and skips the test for other accounts.
func NewAsRoot(t testing.TB) *Site {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("this case is about building as root")
	}
	return newSite(t, &user.User{Username: "root", Uid: "0", Gid: "0"})
}

func newSite(t testing.TB, who *user.User) *Site {
	t.Helper()
	s := &Site{t: t, User: who.Username}
	s.must(buildBinaries())
	var err error
	s.Dir, err = os.MkdirTemp("", "ingot-site")
	s.must(err)
	t.Cleanup(func() { os.RemoveAll(s.Dir) })
	s.UID, _ = strconv.Atoi(who.Uid)
	s.GID, _ = strconv.Atoi(who.Gid)
	s.must(os.Chmod(s.Dir, 0o755))
	s.must(os.CopyFS(s.Path("elements"), os.DirFS(filepath.Join(Checkout(), "testdata/elements"))))
	s.must(errors.Join(os.Mkdir(s.Path("home"), 0o700), os.Mkdir(s.Path("tmp"), 0o755)))
	s.Own(".")
	s.Env = []string{
		"PATH=" + binDir + ":/usr/local/bin:/usr/bin:/bin", "USER=" + s.User, "HOME=" + s.Path("home"),
		"TMP_DIR=" + s.Path("tmp"), "ELEMENTS_PATH=" + s.Path("elements"),
	}
	for _, name := range []string{"http_proxy", "https_proxy", "no_proxy", "DIB_DISTRIBUTION_MIRROR", "DIB_DEBIAN_SECURITY_MIRROR"} {
		if value := os.Getenv(name); value != "" {
			s.Set(name, value)
		}
	}
	return s
}

func (s *Site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Path returns the absolute path of a file in the site.
func (s *Site) Path(name string) string { return filepath.Join(s.Dir, name) }

// Set sets a variable for later commands.
func (s *Site) Set(name, value string) { s.Env = append(s.Env, name+"="+value) }

// ShareCache uses one lasting image cache for all tests of this account, so
// that those which build a real distribution do its common part once.
func (s *Site) ShareCache() { s.Set("DIB_IMAGE_CACHE", s.SharedCache()) }

// SharedCache returns the folder that ShareCache uses.
func (s *Site) SharedCache() string { return filepath.Join("/var/tmp", "ingot-test-cache-"+s.User) }

// Own gives the site's account a file, with all below it.
func (s *Site) Own(name string) {
	s.t.Helper()
	s.must(filepath.WalkDir(s.Path(name), func(path string, _ os.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, s.UID, s.GID))
	}))
}

// Files maps names to content. A file that starts with #! is executable.
type Files map[string]string

// Write writes files below a folder of the site.
func (s *Site) Write(dir string, files Files) {
	s.t.Helper()
	s.must(os.MkdirAll(s.Path(dir), 0o755))
	for name, content := range files {
		path, mode := s.Path(filepath.Join(dir, name)), os.FileMode(0o644)
		if strings.HasPrefix(strings.TrimPrefix(content, "\ufeff"), "#!") {
			mode = 0o755
		}
		s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode)))
	}
	top, _, _ := strings.Cut(dir, "/")
	s.Own(top)
}

// Element writes an element.
func (s *Site) Element(name string, files Files) {
	s.t.Helper()
	s.Write("elements/"+name, files)
}

// Hook returns a strict bash script.
func Hook(body string) string { return "#!/bin/bash\nset -euo pipefail\n" + body + "\n" }

// Read returns the content of a file in the site.
func (s *Site) Read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.Path(name))
	s.must(err)
	return string(content)
}

// Command prepares a command, looked up on the site's PATH.
func (s *Site) Command(args ...string) *exec.Cmd {
	cmd := exec.Command("/usr/bin/env", args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if s.UID != os.Geteuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(s.UID), Gid: uint32(s.GID)}
	}
	return cmd
}

// Try runs a command and returns its output, both streams, and its status.
func (s *Site) Try(args ...string) (string, int) {
	s.t.Helper()
	cmd := s.Command(args...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		s.must(err)
	}
	return string(bytes.ToValidUTF8(output, nil)), cmd.ProcessState.ExitCode()
}

// Run is Try for a command that must succeed.
func (s *Site) Run(args ...string) string {
	s.t.Helper()
	output, status := s.Try(args...)
	if status != 0 {
		s.t.Fatalf("%q exited with status %d:\n%s", args, status, output[max(0, len(output)-6000):])
	}
	return output
}

// Build runs disk-image-create, which must succeed, and returns its log.
func (s *Site) Build(args ...string) string {
	s.t.Helper()
	return s.Run(append([]string{"disk-image-create"}, args...)...)
}

// Contains fails the test unless text has every one of wanted.
func Contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text[max(0, len(text)-6000):])
		}
	}
}
