package netconfig

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// host is a scratch root with a made-up sysfs. Nothing is activated below a root.
type host struct {
	t           *testing.T
	root, sysfs string
}

func newHost(t *testing.T) host {
	h := host{t: t, root: filepath.Join(t.TempDir(), "the node's räume"), sysfs: t.TempDir() + "/class/net"}
	for i := range 7 {
		for name, text := range map[string]string{"device/vendor": "", "operstate": "up\n", "address": fmt.Sprintf("52:54:00:00:00:%02d\n", i)} {
			writeFile(t, filepath.Join(h.sysfs, fmt.Sprint("eth", i), name), text)
		}
	}
	return h
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (h host) path(name string) string { return filepath.Join(h.root, name) }

// run applies config and checks the detailed exit status.
func (h host) run(want int, config string, flags ...string) string {
	h.t.Helper()
	file := filepath.Join(h.t.TempDir(), "config.yaml")
	writeFile(h.t, file, config)
	var stdout bytes.Buffer
	args := append([]string{"-c", file, "-m", os.DevNull, "-r", h.root, "--detailed-exit-codes"}, flags...)
	if got := run(h.t.Context(), args, h.sysfs, &stdout); got != want {
		h.t.Fatalf("os-net-config %v exits %d, want %d", flags, got, want)
	}
	return strings.ReplaceAll(stdout.String(), h.root, "")
}

// files returns all that is below /etc.
func (h host) files() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(h.path("etc"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, h.root)] = readFile(h.t, path)
		}
		return nil
	})
	return files
}

func judge(t *testing.T, debianPackage, input string, argv ...string) string {
	t.Helper()
	program, err := exec.LookPath(argv[0])
	if err != nil {
		if program, err = exec.LookPath("/sbin/" + argv[0]); err != nil {
			t.Fatalf("%s is missing; install the package %s", argv[0], debianPackage)
		}
	}
	cmd := exec.Command(program, argv[1:]...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s\n%s", argv, err, output, input)
	}
	return string(output)
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
