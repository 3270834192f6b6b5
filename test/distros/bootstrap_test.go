//go:build slow

package distros_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/testkit/standin"
)

const bootstrapped = "the base runs dpkg"

// newBootstrapSite ends its builds after the bootstrap, during which folders of
// the host are mounted wherever the tools tidy up.
func newBootstrapSite(t *testing.T, s *site.Site) *site.Site {
	s.Set("DIB_RELEASE", "bookworm")
	hostFiles := site.Files{"tmp/file": "kept", "run/file": "kept", "debs/mine.deb": "kept"}
	s.Write("host", hostFiles)
	t.Cleanup(func() { fixture.Files(hostFiles).Expect(t, s.Path("host")) })
	s.Element("stop", site.Files{
		"root.d/02-mount": site.Hook(`
			lend() { sudo mkdir -p "$TARGET_ROOT$2" && sudo mount --bind "host/$1" "$TARGET_ROOT$2"; }
			lend tmp /tmp/host
			lend run /run/host
			lend debs /var/cache/apt/archives`),
		"root.d/09-stop": site.Hook(`
			test -L "$TARGET_ROOT/sbin"
			sudo chroot "$TARGET_ROOT" dpkg --verify dpkg
			echo "the base runs" dpkg
			exit 1`),
	})
	return s
}

// withoutKeys starts a command on a host that has no distribution's keys.
var withoutKeys = []string{
	"unshare", "--mount", "bash", "-ec", `for dir in /etc/apt/trusted.gpg.d /usr/share/keyrings; do mount -t tmpfs none "$dir"; done; exec "$@"`, "-",
}

func TestBootstrapNeedsNoKeyOfTheHost(t *testing.T) {
	for tool, arguments := range map[string]string{"mmdebstrap": "", "debootstrap": "--no-check-certificate"} {
		t.Run(tool, func(t *testing.T) {
			s := newBootstrapSite(t, site.NewAsRoot(t))
			s.Set("DIB_DEBOOTSTRAP_EXTRA_ARGS", arguments)
			log, _ := s.Try(append(withoutKeys, "disk-image-create", "-t", "tar", "debian-minimal", "stop")...)
			site.Contains(t, log, bootstrapped)
		})
	}
}

func TestBootstrapWithNewerReleasesOfMmdebstrap(t *testing.T) {
	for _, suite := range []string{"trixie", "sid"} {
		t.Run(suite, func(t *testing.T) {
			s := newBootstrapSite(t, site.New(t))
			log, _ := s.Try("bash", "-c", `PATH=$0:$PATH; mmdebstrap --version; disk-image-create -t tar debian-minimal stop`, standin.Mmdebstrap(t, s, suite))
			t.Logf("%.16s", log)
			site.Contains(t, log, bootstrapped)
		})
	}
}

func TestBootstrapWithoutSignaturesWarns(t *testing.T) {
	s := newBootstrapSite(t, site.New(t))
	s.Set("DIB_DEBOOTSTRAP_EXTRA_ARGS", "--no-check-gpg")
	site.Contains(t, mustFail(t, s, "-t", "tar", "debian-minimal", "stop"), bootstrapped, "with --no-check-gpg in DIB_DEBOOTSTRAP_EXTRA_ARGS")
}
