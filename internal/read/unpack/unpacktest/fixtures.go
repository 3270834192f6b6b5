package unpacktest

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/read/unpack"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError checks that err's message holds all the given texts.
func WantError(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got error %v, want one that says %q", err, text)
		}
	}
}

// Shell runs a bash script with the given arguments and returns its output.
func Shell(t testing.TB, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "test"}, args...)...)
	cmd.Env = append(os.Environ(), "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin", "TZ=UTC", "LC_ALL=C.UTF-8")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s\nscripts/packages/test-bases.txt lists the packages that these tests need", script, err, out, &stderr)
	}
	return string(out)
}

// Write makes a file and its parents.
func Write(t testing.TB, place, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(place), 0o755))
	Must(t, os.WriteFile(place, []byte(content), 0o644))
}

// Noise returns n seeded bytes that do not compress.
func Noise(n int) string {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(b)
	return string(b)
}

// SparseFile is the name of the known tree's file of 9 MiB with two blocks of data.
const SparseFile = "var/sparse"

// KnownTree fills dir with one of each thing that a base must keep. Other
// owners, capabilities and devices are added as far as the test's rights go.
func KnownTree(t testing.TB, dir string) string {
	t.Helper()
	at := func(name string) string { return filepath.Join(dir, name) }
	for name, content := range map[string]string{
		"etc/os-release": "ID=known\n", "etc/empty": "", "etc/it's \"naïve\" here": "odd name",
		"usr/bin/noise": Noise(300_001), "usr/bin/ping": Noise(100), "usr/lib/" + strings.Repeat("n", 255): "long name",
		"usr/lib/text": strings.Repeat("compresses well\n", 30_000), "home/user/notes": Noise(3000), SparseFile: "",
	} {
		Write(t, at(name), content)
	}
	for i := range 300 {
		Write(t, at(fmt.Sprintf("usr/share/many/a-file-with-a-long-name-%d", i)), fmt.Sprint(i))
	}
	Shell(t, `cd "$1"; mkdir -p boot dev tmp
		printf a | dd of="$2" bs=1M seek=1 status=none; printf b | dd of="$2" bs=1M seek=5 status=none; truncate -s 9M "$2"
		ln usr/bin/noise usr/lib/same-noise; ln -s usr/lib lib; ln -s "/$(printf %0200d 0)" etc/far; mkfifo dev/fifo
		chown -R 70000:70001 home/user || true; chown -h 12:13 lib || true
		if mknod dev/null c 1 3; then mknod dev/big b 259 70000; fi
		chmod 1777 tmp; chmod 4755 usr/bin/noise; chmod 2750 home/user
		touch -d @1000000000.5 etc/os-release usr/share/many`, dir, SparseFile)
	id := uint32(os.Getuid())
	acl := unpack.EncodeACL([]unpack.ACLEntry{{Tag: 1, Perm: 7}, {Tag: 2, Perm: 5, ID: id}, {Tag: 4, Perm: 5}, {Tag: 0x10, Perm: 5}, {Tag: 0x20}})
	set := func(name, key, value string) { Must(t, unix.Lsetxattr(at(name), key, []byte(value), 0)) }
	set("home/user", unpack.DefaultACL, string(acl))
	set("home/user/notes", unpack.AccessACL, string(acl))
	set("usr/lib/text", "user.small", "a\x00b")
	set("usr/lib/text", "user.large", Noise(600))
	if id == 0 {
		set("usr/bin/ping", "security.capability", "\x01\x00\x00\x02\x00\x20\x00\x00"+strings.Repeat("\x00", 12))
	}
	if err := unix.Setxattr(at("usr/bin/ping"), "trusted.note", []byte("kept"), 0); !errors.Is(err, unix.EPERM) {
		Must(t, err)
	}
	return dir
}

// Archive returns a tar file, owned by the caller, of entries written as
// "dir/", "name=content", "name -> target" or, for a hard link, "name => target".
func Archive(t testing.TB, entries ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, entry := range entries {
		h, content := &tar.Header{Name: entry, Typeflag: tar.TypeDir, Mode: 0o755, Uid: os.Getuid(), Gid: os.Getgid()}, ""
		if name, target, ok := strings.Cut(entry, " -> "); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, name, target
		} else if name, target, ok := strings.Cut(entry, " => "); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeLink, name, target
		} else if !strings.HasSuffix(entry, "/") {
			h.Name, content, _ = strings.Cut(entry, "=")
			h.Typeflag, h.Size = tar.TypeReg, int64(len(content))
		}
		Must(t, w.WriteHeader(h))
		_, err := w.Write([]byte(content))
		Must(t, err)
	}
	Must(t, w.Close())
	return out.Bytes()
}

// Outline returns a directory's entries on one line, written as for Archive.
func Outline(t testing.TB, dir string) string {
	t.Helper()
	return strings.TrimSpace(Shell(t, `cd "$1"
		find . -mindepth 1 \( -type d -printf '%P/\n' -o -type l -printf '%P -> %l\n' -o -printf '%P=' -exec cat {} \; -printf '\n' \) |
			sort | paste -sd' '`, dir))
}
