package normalise

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestBytecodeStaysAsValidAsItWas(t *testing.T) {
	const epoch, built, stale = 1_000_000, 2_000_000, ^uint32(0)
	bytecode := func(head string) func(uint32) string {
		return func(time uint32) string { return string(binary.LittleEndian.AppendUint32([]byte(head), time)) + "size" }
	}
	python3, python2, hashed := bytecode("\xa7\x0d\r\n\x00\x00\x00\x00"), bytecode("\x03\xf3\r\n"), bytecode("\xa7\x0d\r\n\x03\x00\x00\x00")
	before, after := fixture.Files{"a.py": "", "lib/link.py": "-> /a.py"}, fixture.Files{}
	for name, content := range map[string][2]string{
		"__pycache__/a.cpython-311.pyc":        {python3(built), python3(epoch)},
		"lib/__pycache__/link.cpython-311.pyc": {python3(built), python3(epoch)},
		"a.pyc":                                {python2(built), python2(epoch)},
		"__pycache__/a.stale.pyc":              {python3(epoch), python3(stale)},
		"__pycache__/a.old.pyc":                {python3(5), python3(5)},
		"__pycache__/a.hashed.pyc":             {hashed(built), hashed(built)},
		"__pycache__/orphan.cpython-311.pyc":   {python3(built), python3(stale)},
		"short.pyc":                            {"x", "x"},
	} {
		before[name], after[name] = content[0], content[1]
	}
	dir := before.Dir(t)
	fixture.Check(t, os.Chtimes(filepath.Join(dir, "a.py"), time.Time{}, time.Unix(built, 0)))
	files, err := tree.Scan(dir)
	fixture.Check(t, err)
	fixture.Check(t, Times(files, time.Unix(epoch, 0)))
	after.Expect(t, dir)
	for _, e := range files.Entries {
		if e.ModTime.Unix() != epoch {
			t.Errorf("%s has the time %v", e.Path, e.ModTime)
		}
	}
}

func TestLinksLeadNoChangeOutOfTheImage(t *testing.T) {
	hostFiles := fixture.Files{
		"machine-id": "0123456789abcdef0123456789abcdef\n", "shadow": "root:*:99999::::::\n",
		"random-seed": "seed", "apt/lists/index": "index", "ssh_host_rsa_key.pub": "key root@localhost\n",
	}
	host := hostFiles.Dir(t)
	root := rootfs.Root(fixture.Files{
		"etc/machine-id": "-> " + host + "/machine-id", "etc/shadow": "-> " + host + "/shadow",
		"etc/ssh": "-> " + host, "var/lib": "-> " + host, "var/cache/man/de": "-> " + host,
	}.Dir(t))
	fixture.Check(t, Identity(root, func(string) {}))
	fixture.Check(t, Leftovers(root, time.Unix(0, 0)))
	hostFiles.Expect(t, host)
}

func TestNoPasswordIsDatedToDayZero(t *testing.T) {
	const shadow, want = "a:x:20000:0\nb:x:0:0\nc:x::0\n", "a:x:1:0\nb:x:0:0\nc:x::0\n"
	if got := clampPasswordDates(shadow, time.Unix(0, 0)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
