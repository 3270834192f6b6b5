package finish

import (
	"crypto/sha256"
	"os"
	"testing"
	"time"

	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/builder/internal/rootfs"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestSealRemovesTracesAndHashesWhatRemains(t *testing.T) {
	dir := fixture.Files{"etc/os-release": "ID=example\n", "tmp/left": "over", "var/log/build": "text", "a": "content"}.Dir(t)
	fixture.Check(t, os.Link(dir+"/a", dir+"/b"))
	epoch := time.Unix(1700000000, 0)
	image, err := Seal(Request{
		Root: rootfs.Root(dir), Epoch: epoch, Report: &report.Reporter{Send: func(report.Event) {}},
		List: func() (*tree.Tree, error) { return tree.Scan(dir) },
	})
	fixture.Check(t, err)
	entries := map[string]tree.Entry{}
	for _, e := range image.Tree.Entries {
		if entries[e.Path] = e; e.ModTime.After(epoch) {
			t.Errorf("%s is from %s", e.Path, e.ModTime)
		}
	}
	if _, left := entries["/tmp/left"]; left || entries["/var/log/build"].Size != 0 {
		t.Errorf("traces remain: %+v", image.Tree.Entries)
	}
	if want := sha256.Sum256([]byte("content")); entries["/a"].SHA256 != want || entries["/b"].SHA256 != want {
		t.Errorf("the hashes are %x and %x", entries["/a"].SHA256, entries["/b"].SHA256)
	}
	if image.Distribution.ID != "example" || len(image.Firmware) != 0 {
		t.Errorf("got %+v", image)
	}
}

func TestTheFingerprintHasTheContentOfSparseFilesButNotTheirHoles(t *testing.T) {
	fingerprint := func(written map[int64]string) [sha256.Size]byte {
		dir := t.TempDir()
		file, err := os.Create(dir + "/sparse")
		fixture.Check(t, err)
		defer file.Close()
		fixture.Check(t, file.Truncate(1<<30+1))
		for offset, text := range written {
			_, err := file.WriteAt([]byte(text), offset)
			fixture.Check(t, err)
		}
		files, err := tree.Scan(dir)
		fixture.Check(t, err)
		sum, err := Fingerprint(files)
		fixture.Check(t, err)
		return sum
	}
	plain := fingerprint(map[int64]string{1 << 20: "one"})
	if plain != fingerprint(map[int64]string{1 << 20: "one", 0: "\x00", 1 << 30: "\x00"}) {
		t.Error("zeros in the place of a hole change the fingerprint")
	}
	for _, other := range []map[int64]string{{1 << 20: "two"}, {2 << 20: "one"}, {1 << 20: "one", 1 << 30: "x"}} {
		if plain == fingerprint(other) {
			t.Errorf("%v has the fingerprint of another file", other)
		}
	}
}
