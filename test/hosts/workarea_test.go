package hosts_test

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/internal/testkit/site"
)

// Both imitate NFS. The guest has the real thing.
func TestAnUnfitWorkAreaIsNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	site.Contains(t, refusing(t, s, unix.SYS_FCHOWN).fail(t, s, tiny("--no-tmpfs")...), "the work area "+s.Path("tmp"), "an image's owners", "TMP_DIR")

	s.Element("device", site.Files{"install.d/50-device": site.Hook("mknod /node c 1 3")})
	site.Contains(t, host("mount -t ramfs -o mode=777 none tmp").fail(t, s, tiny("--no-tmpfs", "device")...),
		"the work area "+s.Path("tmp")+" is on a filesystem (ramfs) that cannot store extended attributes")
}
