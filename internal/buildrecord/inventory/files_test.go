package inventory

import (
	"crypto/sha256"
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestAFileWithTwoNamesIsHashedOnce(t *testing.T) {
	dir := fixture.Files{"a": "content"}.Dir(t)
	fixture.Check(t, os.Link(dir+"/a", dir+"/b"))
	scanned, err := tree.Scan(dir)
	fixture.Check(t, err)
	var hashed atomic.Int32
	files, err := ListTree(scanned, func(string) (sum [sha256.Size]byte, ok bool) {
		hashed.Add(1)
		return sum, false
	})
	fixture.Check(t, err)
	sums := map[string]string{}
	for file := range files {
		sums[file.Path] = file.SHA256
	}
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte("content"))); sums["/a"] != want || sums["/b"] != want || hashed.Load() != 1 {
		t.Errorf("hashed %d times: %v", hashed.Load(), sums)
	}
}
