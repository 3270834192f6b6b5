package inventory

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestAFileWithTwoNamesHasOneHash(t *testing.T) {
	dir := fixture.Files{"a": "content"}.Dir(t)
	fixture.Check(t, os.Link(dir+"/a", dir+"/b"))
	scanned, err := tree.Scan(dir)
	fixture.Check(t, err)
	files, err := ListTree(scanned, func(string) string { return "" })
	fixture.Check(t, err)
	sums := map[string]string{}
	for file := range files {
		sums[file.Path] = file.SHA256
	}
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte("content"))); sums["/a"] != want || sums["/b"] != want {
		t.Errorf("got %v", sums)
	}
}
