//go:build slow

package distros_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/testkit/standin"
)

// usesUbuntusTools does what public elements do, with whichever sudo and coreutils the image has.
var usesUbuntusTools = site.Files{
	"pre-install.d/02-only-the-imitation": site.Hook(`if grep -r ubuntu.com /etc/apt/sources.list.d; then exit 1; fi`),
	"install.d/50-tools": site.Hook(`
		sudo install -d -o nobody /srv/mine
		sudo -u nobody touch /srv/mine/file
		{ sudo --version; ls --version; } >/srv/versions
		sudo update-grub`),
}

const inspectUbuntu = inspect + `
	cat /etc/cloud/cloud.cfg.d/91-* /srv/versions
	readlink /etc/resolv.conf
	echo "forced: [$(grep -r PARTUUID /etc/default/grub.d)]"
	echo "shims: [$(find /usr /etc -name '*ingot-grub*' -o -name '*.ingot-real')]"
	update-grub 2>&1
`

func buildUbuntu(t *testing.T, s *site.Site, layout string) {
	t.Helper()
	log := s.Build("-o", layout, "-u", "ubuntu", "vm", "block-device-"+layout, "guest-probe", "uses-tools")
	site.Contains(t, s.Read(layout+".d/build.json"), `"base_digest": "sha256:`)
	if count := strings.Count(log, "Generating /boot/initrd.img"); count > 1 {
		t.Errorf("the initramfs was made %d times", count)
	}
}

func newUbuntuSite(t *testing.T, release string) *site.Site {
	s := newBootSite(t)
	standin.Ubuntu(t, s, release)
	s.Element("uses-tools", usesUbuntusTools)
	return s
}

var wantedOfUbuntu = []string{
	"state running", "system ubuntu", "datasource_list: [ Ec2, None ]", "stub-resolv.conf", "forced: []", "shims: []", "Found initrd image",
}

func TestBootNobleImitation(t *testing.T) {
	s := newUbuntuSite(t, "noble")
	buildUbuntu(t, s, "efi")
	buildUbuntu(t, s, "mbr")

	report := guest.Machine{Image: s.Path("mbr.qcow2"), Firmware: guest.BIOS, Timeout: time.Hour}.Run(t, inspectUbuntu+`
		DEBIAN_FRONTEND=noninteractive dpkg-reconfigure grub-pc 2>&1`)
	site.Contains(t, report, wantedOfUbuntu...)
	site.Contains(t, report, "arguments root=LABEL=cloudimg-rootfs ro "+builtArguments+"\n", "Installation finished")
}

// The root is on LVM, which a host-only initramfs could not start.
func TestBootResoluteImitation(t *testing.T) {
	s := newUbuntuSite(t, "resolute")
	buildUbuntu(t, s, "mbr")
	s.Set("DIB_BLOCK_DEVICE_CONFIG", `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: gpt
    partitions:
      - {name: ESP, type: EF00, size: 100MiB, mkfs: {type: vfat, mount: {mount_point: /boot/efi, fstab: {options: defaults}}}}
      - {name: root, size: 100%}
- lvm:
    name: lvm
    base: [root]
    pvs: [{name: pv, base: root}]
    vgs: [{name: vg, base: [pv]}]
    lvs: [{name: lv_root, base: vg, extents: 100%VG}]
- mkfs: {name: fs_root, base: lv_root, type: ext4, label: img-rootfs, mount: {mount_point: /, fstab: {options: defaults}}}
`)
	buildUbuntu(t, s, "efi")

	report := guest.Machine{Image: s.Path("efi.qcow2"), Firmware: guest.UEFI, Timeout: time.Hour}.Run(t, inspectUbuntu+`findmnt -no SOURCE /`)
	site.Contains(t, report, wantedOfUbuntu...)
	site.Contains(t, report, "booted by UEFI", "sudo-rs", "uutils", "/dev/mapper/vg-lv_root")
}
