package standin

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

// RockyRelease is the release that the Rocky Linux imitation claims to be.
const RockyRelease = "9"

// RPM is a package in the updates of the Fedora imitation.
type RPM struct {
	Name string
	// Version is 1 unless set.
	Version string
	// Debian is the packages whose files it holds, with those of their
	// dependencies. They are sid's, unless written as NAME/trixie.
	Debian []string
	// Fill is a bash script that adds files, in a folder that stands for /.
	Fill string
	// Scriptlets ends the spec file, after the list of files: "%post\nexit 1".
	Scriptlets string
}

// Puppet is Puppet 8.10, as Fedora has it.
var Puppet = RPM{
	Name: "puppet", Version: "8.10.0", Debian: []string{"puppet-agent/trixie", "facter/trixie", "ruby-fast-gettext/trixie"},
	Scriptlets: "%post\ngetent passwd puppet || useradd --system --user-group puppet",
}

// FedoraMirror is the mirror of the Fedora imitation.
type FedoraMirror struct {
	URL string

	t   testing.TB
	s   *site.Site
	dir string
}

// Fedora makes the site's builds of the element fedora use an imitation made
// of Debian sid's dnf 5, rpm 6, dracut, kernel-install, GRUB, NetworkManager
// and cloud-init. The updates hold a newer GRUB, extra, and the only kernel
// that boots. The other names that built-in elements ask for are empty rpms.
func Fedora(t testing.TB, s *site.Site, extra ...RPM) FedoraMirror {
	t.Helper()
	mirror := FedoraMirror{t: t, s: s, dir: newMirror(t, s, fedoraDir(s))}
	mirror.Publish(extra...)
	mirror.URL = serve(t, s, filepath.Join(fedoraDir(s), "images"), mirror.dir)
	s.Set("DIB_CLOUD_IMAGE_KEYRING", filepath.Join(fedoraDir(s), "key.asc"))
	s.Set("DIB_RELEASE", FedoraRelease)
	return mirror
}

// Publish adds packages to the updates.
func (m FedoraMirror) Publish(rpms ...RPM) {
	m.t.Helper()
	args := []string{FedoraRelease, m.dir}
	for _, rpm := range rpms {
		args = append(args, rpm.Name, cmp.Or(rpm.Version, "1"), rpm.Scriptlets, strings.Join(rpm.Debian, " "), rpm.Fill)
	}
	runScriptIn(m.t, m.s, fedoraDir(m.s), "fedora", args...)
}

// fedoraDir is apart from the other imitations, whose apt lists are Debian 12's.
func fedoraDir(s *site.Site) string { return cacheDir(s) + "-fedora" }

// Rocky makes an imitation of Rocky Linux with Debian 12's dnf 4, and sets the
// site's mirror to it. It returns a tar file of what the container image would
// hold, whose own mirror list is empty, and the mirror's address.
func Rocky(t testing.TB, s *site.Site) (containerRoot, mirrorURL string) {
	t.Helper()
	mirror := newMirror(t, s, cacheDir(s))
	runScript(t, s, "rocky", RockyRelease, mirror)
	return filepath.Join(cacheDir(s), "rocky.tar"), serve(t, s, t.TempDir(), mirror)
}

// newMirror names a folder beside the rpms, so that they can be hard links.
func newMirror(t testing.TB, s *site.Site, cache string) string {
	mirror := filepath.Join(cache, "mirror-"+filepath.Base(s.Dir))
	t.Cleanup(func() { os.RemoveAll(mirror) })
	return mirror
}
