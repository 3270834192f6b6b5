package readme

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ingot/ingot/elements"
)

func FuzzRead(f *testing.F) {
	f.Add("# a\n\nDoes this. And that.\n\n| `DIB_A`, `DIB_B` | 1, 2 | Both |\n", "export DIB_C=${DIB_C:-3}")
	f.Add("a\n===\n\nDIB_A\n  :Default: 1\n  :Description: One\n", "")
	f.Fuzz(func(t *testing.T, readme, script string) {
		page := Read(elements.Element{FS: fstest.MapFS{"README": {Data: []byte(readme)}, "environment.d/10-a": {Data: []byte(script)}}})
		if strings.Contains(page.Summary, "\n") {
			t.Errorf("the summary %q would break the list of elements", page.Summary)
		}
	})
}
