package standin

import (
	"path/filepath"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

// Ubuntu makes the site's builds of the ubuntu element use an imitation, whose
// repository has a kernel, LVM, and GRUB for BIOS and UEFI. Its grub-pc writes
// to the disk when it is installed, as Ubuntu's does. The release is noble, or
// resolute for uutils, sudo-rs and dracut.
func Ubuntu(t testing.TB, s *site.Site, release string) {
	t.Helper()
	dir := cacheDir(s) + "-" + release
	runScriptIn(t, s, dir, "ubuntu", release)
	serve(t, s, filepath.Join(dir, "ubuntu-images"), filepath.Join(dir, "ubuntu-mirror"))
	s.Set("DIB_RELEASE", release)
}

// Mmdebstrap returns a folder that holds the real mmdebstrap of one of Debian's suites.
func Mmdebstrap(t testing.TB, s *site.Site, suite string) string {
	t.Helper()
	dir := cacheDir(s) + "-mmdebstrap"
	runScriptIn(t, s, dir, "mmdebstrap", suite)
	return filepath.Join(dir, suite, "usr/bin")
}
