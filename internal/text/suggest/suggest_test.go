package suggest_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/text/suggest"
)

func TestNear(t *testing.T) {
	known := []string{"vm", "debian", "debian-minimal", "block-device-mbr", "block-device-gpt"}
	for word, want := range map[string]string{
		"debain": "debian", "DEBIAN_MINIMAL": "debian-minimal", "ab": "", "unrelated": "",
		"block-device": "", "block-device-xyz": "block-device-gpt block-device-mbr",
	} {
		if got := strings.Join(suggest.Near(word, known), " "); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
