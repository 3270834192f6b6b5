//go:build slow

package distros_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/testkit/standin"
)

func newBootSite(t *testing.T) *site.Site {
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_GRUB_TIMEOUT", "0")
	s.Set("DIB_BOOTLOADER_DEFAULT_CMDLINE", "quiet from.the.build")
	return s
}

const inspect = `
	echo "state $(systemctl is-system-running --wait)"
	systemctl --failed --no-legend
	echo "system $(. /etc/os-release && echo "$ID")"
	echo "root $(findmnt -no FSTYPE,LABEL / | xargs)"
	echo "arguments $(cut -d' ' -f2- /proc/cmdline)"
	test -d /sys/firmware/efi && echo 'booted by UEFI' || echo 'booted by BIOS'
`

const inspectRPM = inspect + `
	echo "kernels $(rpm -q kernel-core | xargs)"
	echo "entries $(ls /boot/loader/entries | cut -c-33 | xargs)"
	echo "environment [$(grub2-editenv /boot/grub2/grubenv list | xargs)]"
	echo "next kernel gets $(cat /etc/kernel/cmdline)"
	echo "dnf.conf [$(xargs </etc/dnf/dnf.conf)]"
	echo "the real probe says $(grub2-probe --target=fs /)"
	echo "plugins [$(ls /etc/kernel/install.d)]"
	grep guest-probe /etc/systemd/system-preset/*
	grep ^linux /boot/loader/entries/*
`

const (
	builtArguments = "console=tty0 console=ttyS0,115200 no_timer_check quiet from.the.build"
	lowestID       = "00000000000000000000000000000000-"
)

// upgradeOnNode installs GRUB again and a further kernel, with the node's own
// tools, and starts that kernel. It is a copy of the running one, and brings
// its initramfs along, since dracut takes many minutes under emulation.
const upgradeOnNode = `
	if [[ ! -d /lib/modules/99 ]]; then
		set -e
		rpm --reinstall /root/grub2-*.rpm
		grub2-mkconfig -o /boot/grub2/grub.cfg
		mkdir /lib/modules/99
		cp "/boot/vmlinuz-$(uname -r)" /lib/modules/99/vmlinuz
		cp "/boot/initramfs-$(uname -r).img" /lib/modules/99/initrd
		kernel-install add 99 /lib/modules/99/vmlinuz
		exit 111
	fi
	echo "upgraded to $(cut -d' ' -f1 /proc/cmdline | grep -o 'vmlinuz.*')"
`

// The build upgrades the kernel and GRUB, whose scriptlets ask about the disk.
func TestBootFedoraStandIn(t *testing.T) {
	s := newBootSite(t)
	standin.Fedora(t, s, standin.RPM{Name: "greeter", Debian: []string{"hello"}})
	s.Element("spares", site.Files{"install.d/50-spares": site.Hook(`install-packages -d /root grub2-tools grub2-pc grub2-efi-x64`)})
	s.Build("-o", "fedora", "-u", "-p", "greeter", "fedora", "vm", "block-device-efi", "spares", "guest-probe")
	site.Contains(t, s.Read("fedora.d/build.json"), `"base_digest": "sha256:`)

	report := guest.Machine{Image: s.Path("fedora.qcow2"), Firmware: guest.UEFI}.Run(t, inspectRPM+`
		hello
		dnf --version | head -n 1
		echo "dracut ran $(wc -l </var/lib/dracut-runs) time"
		ls -A /boot | xargs`+upgradeOnNode)
	t.Log(report)
	arguments := "root=LABEL=cloudimg-rootfs ro from.the.base " + builtArguments + "\n"
	site.Contains(t, report, "state running", "system fedora", "root ext4 cloudimg-rootfs", "booted by UEFI", "Hello, world!",
		"arguments "+arguments, "next kernel gets "+arguments, "kernels kernel-core-2-1.noarch\n", "entries "+lowestID+"\n",
		"environment []", "dnf.conf [[main]]", "the real probe says ext2", "plugins []", "dnf5 version 5.", "dracut ran 1 time",
		"enable guest-probe.service", "linux /boot/vmlinuz-", ".hmac", "upgraded to vmlinuz-99")
	if strings.Contains(report, "fc45") {
		t.Error("a file of the old kernel is left")
	}
}

// The container image has no init, kernel or boot loader, its list of mirrors
// is empty, curl-minimal is in curl's way, and /boot is a filesystem of its own.
func TestBootRockyStandIn(t *testing.T) {
	s := newBootSite(t)
	container, mirror := standin.Rocky(t, s)
	s.Set("DIB_CONTAINER_IMAGE", containerOf(t, s, container))
	s.Set("DIB_DISTRIBUTION_MIRROR", "")
	s.Set("DIB_DISTRIBUTION_FALLBACK_MIRRORS", mirror+"/moved "+mirror)
	s.Set("DIB_BLOCK_DEVICE_CONFIG", strings.TrimSpace(`
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: gpt
    partitions:
      - {name: ESP, type: EF00, size: 100MiB, mkfs: {type: vfat, mount: {mount_point: /boot/efi, fstab: {}}}}
      - {name: BSP, type: EF02, size: 8MiB}
      - {name: boot, size: 300MiB, mkfs: {type: ext4, label: boot, mount: {mount_point: /boot, fstab: {}}}}
      - {name: root, size: 100%, mkfs: {type: ext4, mount: {mount_point: /, fstab: {fsck-passno: 1}}}}`))
	s.Build("-o", "rocky", "-u", "-p", "curl", "rocky-container", "vm", "block-device-efi", "guest-probe")

	report := guest.Machine{Image: s.Path("rocky.qcow2"), Firmware: guest.UEFI}.Run(t, inspectRPM+`
		echo "addresses [$(grep -Eo '^(baseurl|mirrorlist)' /etc/yum.repos.d/rocky.repo)]"
		rpm -q curl
		cmp /boot/efi/EFI/{BOOT/BOOTX64.EFI,rocky/shimx64.efi}`)
	site.Contains(t, report, "state running", "system rocky", "booted by UEFI", "entries "+lowestID+"\n", "linux /vmlinuz-",
		"arguments root=LABEL=cloudimg-rootfs ro "+builtArguments+" boot=LABEL=boot\n", "dnf.conf [[main]]", "plugins []",
		"addresses [mirrorlist]", "curl-1-1")
}
