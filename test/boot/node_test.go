//go:build slow

package boot_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

const keysOfPackages = "/etc/ssl/private/ssl-cert-snakeoil.key /etc/dropbear/dropbear_ed25519_host_key /etc/bind/rndc.key"

func TestBootWithItsOwnKeysAndAnAwkwardCommandLine(t *testing.T) {
	s := newSite(t, "bookworm")
	s.Set("DIB_BOOTLOADER_DEFAULT_CMDLINE", "quiet\r\n  ds=nocloud;s=x\nlast\n")
	s.Element("servers", site.Files{
		"package-installs.yaml": "ssl-cert:\ndropbear:\nmunge:\nbind9:\n",
		"post-install.d/50-keys": site.Hook(`
			cp /etc/dropbear/dropbear_ecdsa_host_key /srv/made-by-the-package
			rm /etc/dropbear/dropbear_ecdsa_host_key
			dropbearkey -t ecdsa -f /etc/dropbear/dropbear_ecdsa_host_key
			sha256sum /etc/dropbear/dropbear_ecdsa_host_key ` + keysOfPackages + ` >/srv/sums`),
	})
	log := s.Build("-o", "demo", "-u", "--root-label", "my root", "debian-minimal", "vm", "guest-probe", "servers")
	site.Contains(t, log, "a package made /etc/munge/munge.key")
	if count := strings.Count(log, "Generating /boot/initrd.img"); count > 1 {
		t.Errorf("the initramfs was made %d times", count)
	}

	report := guest.Machine{Image: s.Path("demo.qcow2"), Firmware: guest.BIOS}.Run(t, `
		echo "state $(systemctl is-system-running --wait)"
		systemctl --failed --no-legend
		echo "label $(findmnt -no LABEL /)"
		cat /proc/cmdline
		stat -c '%n %U:%G %a' `+keysOfPackages+`
		sha256sum --check /srv/sums
		systemctl is-active dropbear named`)
	site.Contains(t, report, "state running", "label my root", " root=UUID=", " quiet ds=nocloud;s=x last\n",
		"snakeoil.key root:ssl-cert 640", "rndc.key bind:bind 640", "ed25519_host_key root:root 600", "ecdsa_host_key: OK")
	for key := range strings.FieldsSeq(keysOfPackages) {
		site.Contains(t, report, key+": FAILED\n")
	}

	s.Element("servers", site.Files{"package-installs.yaml": "ssl-cert:\ndropbear:\nmunge:\nbind9:\nhello:\n"})
	s.Build("-o", "more", "-t", "tar", "--root-label", "my root", "debian-minimal", "vm", "guest-probe", "servers")
	s.Verdicts("more").Cached("install.d/00-bootloader-packages", "install.d/01-package-install-early")
	site.Contains(t, s.Run("tar", "-tf", "more.tar", "--wildcards", "*usr/bin/hello", "*boot/initrd.img-*"), "hello", "initrd")
}
