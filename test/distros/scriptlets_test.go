//go:build slow

package distros_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/testkit/standin"
)

// habits restates what packages of Fedora and EL do that a build without root,
// devices or a running systemd could trip over.
var habits = []standin.RPM{
	// It owns folders that are mount points during the build.
	{Name: "filesystem", Fill: "mkdir dev run tmp proc sys && chmod 1777 tmp", Scriptlets: "%ghost /proc\n%ghost /sys"},
	{
		Name: "iputils", Fill: "install -D /dev/null usr/bin/arping",
		Scriptlets: "%caps(cap_net_raw=p) /usr/bin/arping\n%dev(c,1,3) /var/named/chroot/dev/null",
	},
	// rpm's plugin for IMA does this to each file.
	{Name: "signed-files", Scriptlets: "%post\npython3 -c 'import os; os.setxattr(\"/usr/bin/true\", \"security.ima\", b\"\\3\\2\")'"},
	// It would load its policy into the host's kernel, as efibootmgr would change the host's firmware.
	{Name: "policy", Scriptlets: "%post\ntest ! -e /sys/fs/selinux/load && test ! -e /sys/firmware/efi"},
	{
		Name: "cloud-service", Fill: `install -D /dev/stdin usr/lib/systemd/system/cloud-service.service <<<$'[Install]\nWantedBy=multi-user.target'
			install -D /dev/stdin usr/lib/systemd/system-preset/90-cloud.preset <<<'enable cloud-service.service'
			install -D /dev/stdin usr/lib/sysusers.d/cloud-service.conf <<<'u cloud-service 52'`,
		Scriptlets: "%post\nset -e\nsystemd-sysusers cloud-service.conf\nsystemctl preset cloud-service.service\n" +
			"[ ! -d /run/systemd/system ] || systemctl restart cloud-service.service",
	},
	// A package of kernel modules.
	{Name: "kmod-sample", Scriptlets: "%posttrans\nfor kernel in /lib/modules/*; do kernel-install add ${kernel##*/} $kernel/vmlinuz || exit; done"},
}

// Fedora's metalink fails here, and the build is made twice to compare the bytes.
func TestRPM6InstallsPackagesWithVendorsHabits(t *testing.T) {
	s := newBootSite(t)
	mirror := standin.Fedora(t, s, habits...)
	s.Set("DIB_DISTRIBUTION_MIRROR", "")
	s.Set("DIB_DISTRIBUTION_FALLBACK_MIRRORS", mirror.URL)
	s.Set("SOURCE_DATE_EPOCH", "1790000000")
	var names []string
	for _, rpm := range habits {
		names = append(names, rpm.Name)
	}
	for _, output := range []string{"first", "second"} {
		s.Run("mkdir", output)
		log := s.Build("--no-cache", "-t", "tar", "-o", output+"/image", "-p", strings.Join(names, ","), "fedora")
		site.Contains(t, log, "so this build uses "+mirror.URL)
	}
	if _, status := s.Try("cmp", "first/image.tar", "second/image.tar"); status != 0 {
		difference, _ := s.Try("ingot", "diff", "first/image.tar", "second/image.tar")
		t.Errorf("the two builds differ:\n%s", difference)
	}

	image := s.ReadTar("first/image.tar")
	site.Contains(t, image["/etc/passwd"].Content, "cloud-service:x:52:")
	site.Contains(t, image["/etc/systemd/system-preset/10-enabled-in-image.preset"].Content, "enable cloud-service.service")
	site.Contains(t, image["/etc/resolv.conf"].Linkname, "stub-resolv.conf")
	if runs := image["/var/lib/dracut-runs"].Content; strings.Count(runs, "\n") != 1 {
		t.Errorf("dracut ran for:\n%s", runs)
	}
	if image["/usr/bin/arping"].PAXRecords["SCHILY.xattr.security.capability"] == "" || image["/var/named/chroot/dev/null"].Devminor != 3 {
		t.Error("a capability or a device is lost")
	}
	for _, name := range []string{"/usr/lib/sysimage/libdnf5/transaction_history.sqlite", "/etc/dnf/repos.override.d/50-during-the-build-fedora.repo"} {
		if image.Has(name) {
			t.Errorf("%s stays in the image", name)
		}
	}
}

// rpm 4 only warned of a scriptlet's error.
func TestRPM6EndsTheBuildForAFailingScriptlet(t *testing.T) {
	s := newBootSite(t)
	standin.Fedora(t, s, standin.RPM{Name: "broken", Scriptlets: "%posttrans\necho the scriptlet complains >&2; exit 1"})
	site.Contains(t, mustFail(t, s, "-t", "tar", "-p", "broken", "fedora"), "the scriptlet complains")
}
