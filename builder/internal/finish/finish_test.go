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
