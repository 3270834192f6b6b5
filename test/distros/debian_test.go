//go:build slow

package distros_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/testkit/standin"
)

func TestBootDebianFromARegistry(t *testing.T) {
	s := newBootSite(t)
	// What Debian's official container images add to a minimal system.
	s.Write("extra", site.Files{
		".dockerenv":                            "",
		"etc/apt/apt.conf.d/docker-clean":       `DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };`,
		"etc/apt/sources.list.d/debian.sources": "Types: deb\nURIs: file:/nowhere\nSuites: bookworm\nComponents: main\n",
		"srv/note":                              "from the container\n",
	})
	s.Run("bash", "-ec", `cp "$0" debian.tar; cd extra; find . -type f | tar --owner=0 --group=0 -rf ../debian.tar -T -`, standin.DebianRoot(t, s))
	_, name := publish(t, s, containerOf(t, s, s.Path("debian.tar")))
	s.Set("DIB_CONTAINER_IMAGE", name)
	s.Build("-o", "debian", "debian-minimal", "vm", "guest-probe", "--qemu-img-options", "compression_type=zstd")

	s.Run("qemu-img", "check", "debian.qcow2")
	report := guest.Machine{Image: s.Path("debian.qcow2"), Firmware: guest.BIOS}.Run(t, inspect+`
		cat /srv/note /etc/apt/sources.list.d/default.list
		echo "container: $(systemd-detect-virt --container)"
		echo "left: [$(find /.dockerenv /etc/apt -name '*docker*' 2>/dev/null)]"`)
	site.Contains(t, report, "state running", "system debian", "from the container", " bookworm main", "container: none", "left: []")
}

// Debian's mirror and keys stand in for Ubuntu's.
func TestUbuntuMinimalOverDebiansPackages(t *testing.T) {
	s := newBootSite(t)
	s.Element("reporter", reporter)
	s.Set("DIB_RELEASE", "bookworm")
	s.Set("DIB_DISTRIBUTION_MIRROR", standin.DebianMirror(t))
	s.Set("DIB_APT_KEYRING", "/usr/share/keyrings/debian-archive-keyring.gpg")
	s.Set("DIB_DEBIAN_COMPONENTS", "main")
	s.Set("DIB_UBUNTU_MIRROR_DISTS", "updates")
	s.Set("DIB_UBUNTU_KERNEL", "hello")

	image := buildTar(s, "ubuntu-minimal", "reporter")
	site.Contains(t, image["/report"].Content, "ubuntu bookworm")
	site.Contains(t, image["/etc/apt/sources.list"].Content, " bookworm main\n", " bookworm-updates main\n")
	site.Contains(t, image["/var/lib/dpkg/status"].Content, "Package: hello\n", "Package: systemd-sysv\n", "Package: initramfs-tools\n")
}
