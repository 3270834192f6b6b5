package applyconfig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/template/oacfile"
)

func TestUnknownOwnerGivesTheFix(t *testing.T) {
	for _, text := range []string{"owner: no-one-", "owner:"} {
		_, err := oacfile.Parse("f", []byte(text), findID)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "f:1: ") || !strings.Contains(got, "create it first") {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
