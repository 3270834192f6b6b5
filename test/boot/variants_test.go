//go:build slow

package boot_test

import (
	"testing"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

// keepKernelPackage lets the guest reinstall its kernel without a network.
var keepKernelPackage = site.Files{"post-install.d/70-keep-kernel": site.Hook(`
	mkdir /srv/kernel && cd /srv/kernel
	apt-get download "$(dpkg-query --search /boot/vmlinuz-* | cut -d: -f1)"`)}

// maintain does what an upgrade does, and reports after the next boot.
const maintain = `
	if [ ! -e /srv/kernel/done ]; then
		set -e
		sed -i 's/^GRUB_CMDLINE_LINUX=.*/GRUB_CMDLINE_LINUX=made.on.the.node/' /etc/default/grub
		update-grub
		DEBIAN_FRONTEND=noninteractive dpkg --install /srv/kernel/*.deb
		touch /srv/kernel/done
		exit 111
	fi
	echo "second boot: $(grep -o made.on.the.node /proc/cmdline)"
`

func TestBootTrixieWithSecureBootAndMaintainIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, "trixie")
	s.Element("keep-kernel", keepKernelPackage)
	buildTwice(s, "debian", "vm", "block-device-efi", "devuser", "my-element", "keep-kernel", "-u")
	report := machine(s.Path("demo.qcow2"), guest.SecureBoot).Run(t, inspect+"mokutil --sb-state\n"+maintain)
	checkReport(t, report, "SecureBoot enabled", "second boot: made.on.the.node")
}

func TestBootMBRWithoutCloudInit(t *testing.T) {
	t.Parallel()
	s := newSite(t, "bookworm")
	s.Build("-o", "demo", "debian-minimal", "vm", "growroot", "my-element", "--qemu-img-options", "compression_type=zstd")
	m := machine(s.Path("demo.qcow2"), guest.BIOS)
	m.Seed = nil
	report := m.Run(t, `
		if [ ! -e /srv/done ]; then
			set -e
			update-grub
			DEBIAN_FRONTEND=noninteractive dpkg-reconfigure grub-pc
			touch /srv/done
			exit 111
		fi
		cat /srv/mine/note
		echo "table $(lsblk -dno PTTYPE /dev/vda)"
		echo "root size $(df --output=size -BM / | tail -n 1)"
		echo "state $(systemctl is-system-running --wait)"`)
	site.Contains(t, report, "written by my-element", "table dos", "state running")
	checkGrown(t, report)
}
