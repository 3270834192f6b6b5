package hosts_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/testkit/site"
)

// This imitates NFS. The guest has the real thing.
func TestAnUnfitWorkAreaIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	site.Contains(t, refusing(t, s, unix.SYS_FCHOWN).fail(t, s, tiny("--no-tmpfs")...), "the work area "+s.Path("tmp"), "an image's owners", "TMP_DIR")
}
