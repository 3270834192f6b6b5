// Package guide reads the commands of the pages in docs/guides, for tests to run.
package guide

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

// Read returns a file of the checkout.
func Read(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(site.Checkout(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// Blocks returns a guide's fenced blocks of one language, such as sh.
func Blocks(t testing.TB, page, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(Read(t, "docs/guides/"+page+".md"), -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		t.Fatalf("%s has no block of %s", page, language)
	}
	return blocks
}
