//go:build slow

package layouts_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

// build makes a Debian image whose files have all that a filesystem must keep.
func build(t *testing.T, layout string, elements ...string) string {
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_RELEASE", "bookworm")
	s.Set("DIB_GRUB_TIMEOUT", "0")
	s.Set("DIB_GROWVOLS_TRIGGER", "systemd")
	s.Set("DIB_GROWVOLS_ARGS", "/var=50% fs_home=1GiB")
	s.Set("DIB_BLOCK_DEVICE_CONFIG", layout)
	s.Element("keepsakes", site.Files{
		"element-deps":          "guest-probe\n",
		"package-installs.yaml": "libcap2-bin:\n",
		"post-install.d/60-keep": site.Hook(`mkdir -m 1777 /var/keep && cd /var/keep
			echo kept >note && chown 4321:4322 note && ln note link
			cp /bin/true capable && setcap cap_net_raw=ep capable`),
	})
	s.Build(append([]string{"-u", "-o", "image", "debian-minimal", "vm", "keepsakes"}, elements...)...)
	return s.Path("image.qcow2")
}

// boot runs a script after the node has renewed its GRUB menu and started again.
func boot(t *testing.T, m guest.Machine, script string, wanted ...string) string {
	report := m.Run(t, `set -e
		if [ ! -e /var/keep/second ]; then update-grub; touch /var/keep/second; exit 111; fi
		cd /var/keep
		stat -c '%n %u:%g %a %h' note && stat -c 'folder %a' . && getcap capable
		echo "changed files: [$(dpkg --verify coreutils locales systemd)]"
		echo "state $(systemctl is-system-running --wait)" && systemctl --failed
		findmnt --real -rno TARGET,SOURCE,FSTYPE
		`+script)
	site.Contains(t, report, append(wanted, "note 4321:4322 644 2", "folder 1777", "capable cap_net_raw=ep", "changed files: []", "state running")...)
	return report
}

const sizes = `df -BM --output=target,size / /var /home | awk '{ print "size " $1 " " $2 + 0 }'`

func checkSizes(t *testing.T, report string, leastMiB map[string]int) {
	for mountPoint, least := range leastMiB {
		_, rest, _ := strings.Cut(report, "size "+mountPoint+" ")
		text, _, _ := strings.Cut(rest, "\n")
		if size, _ := strconv.Atoi(text); size < least {
			t.Errorf("%s has %d MiB, want %d or more:\n%s", mountPoint, size, least, report)
		}
	}
}

func TestBootExt4OnLinearLVM(t *testing.T) {
	t.Parallel()
	m := guest.Machine{Image: build(t, linearLayout, "growvols"), DiskSize: "12G"}
	report := boot(t, m, `echo "vgck: [$(vgck 2>&1)]"
		lvextend --resizefs --size +200M /dev/my-vg/home
		`+sizes, "/ /dev/mapper/my--vg-root ext4", "vgck: []")
	checkSizes(t, report, map[string]int{"/": 4000, "/var": 4000, "/home": 1200})
}

func TestBootXFSOnThinLVM(t *testing.T) {
	t.Parallel()
	m := guest.Machine{Image: build(t, thinLayout, "block-device-efi", "growvols"), Firmware: guest.UEFI, DiskSize: "14G"}
	report := boot(t, m, `echo "vgck: [$(vgck 2>&1)]"
		lvextend --resizefs --size +200M /dev/vg/lv_home
		dd if=/dev/urandom of=/home/new bs=1M count=20 conv=fsync && fstrim /var
		umount /home && xfs_repair -n /dev/vg/lv_home && mount /home
		`+sizes, "/ /dev/mapper/vg-lv_root xfs", "/var /dev/mapper/vg-lv_var xfs", "/home /dev/mapper/vg-lv_home xfs", "vgck: []")
	checkSizes(t, report, map[string]int{"/": 4000, "/var": 4000, "/home": 1200})
}

func TestBootBuiltInLVMLayoutWithSecureBoot(t *testing.T) {
	t.Parallel()
	m := guest.Machine{Image: build(t, "", "block-device-efi-lvm", "growvols"), Firmware: guest.SecureBoot}
	boot(t, m, `echo "vgck: [$(vgck 2>&1)]"`, "/ /dev/mapper/vg-lv_root xfs", "vgck: []")
}

func TestBootBtrfsOnALogicalPartition(t *testing.T) {
	t.Parallel()
	boot(t, guest.Machine{Image: build(t, logicalLayout)}, `btrfs scrub start -B / && btrfs subvolume snapshot / /snapshot
		swapon --noheadings --show=NAME`, "/ /dev/vda6 btrfs", "/home /dev/vda5 ext3", "no errors found", "/dev/vda1\n")
}

func TestBootFrom4KSectors(t *testing.T) {
	t.Parallel()
	m := guest.Machine{Image: build(t, "", "block-device-efi-4k"), Firmware: guest.UEFI, DiskOptions: ",logical_block_size=4096,physical_block_size=4096"}
	boot(t, m, `echo "sector $(blockdev --getss /dev/vda)"`, "sector 4096", "/ /dev/vda3 ext4", "/boot/efi /dev/vda1 vfat")
}

const threeTypesLayout = `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: mbr
    partitions:
      - {name: srv, flags: [primary], size: 320MiB, mkfs: {type: xfs, mount: {mount_point: /srv, fstab: {fsck-passno: 0}}}}
      - {name: home, flags: [primary], size: 256MiB, mkfs: {type: btrfs, mount: {mount_point: /home, fstab: {fsck-passno: 0}}}}
      - {name: opt, flags: [primary], size: 64MiB, mkfs: {type: ext3, mount: {mount_point: /opt, fstab: {}}}}
      - {name: root, flags: [boot, primary], size: 100%, mkfs: {mount: {mount_point: /, fstab: {fsck-passno: 1}}}}
`

func TestBootWithSwapFilesAndGrowTheRoot(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.ShareCache()
	s.Set("DIB_RELEASE", "bookworm")
	s.Set("DIB_GRUB_TIMEOUT", "0")
	s.Set("DIB_BLOCK_DEVICE_CONFIG", threeTypesLayout)
	s.Element("swap-files", site.Files{
		"element-deps":          "guest-probe\n",
		"package-installs.yaml": "fdisk:\n",
		"post-install.d/60-swap": site.Hook(`for dir in /var /srv /home /opt; do
				dd if=/dev/zero of=$dir/swap bs=1M count=16 && chmod 600 $dir/swap && mkswap $dir/swap
				fallocate -l 8M $dir/reserved
			done`),
	})
	s.Build("-o", "image", "debian-minimal", "vm", "swap-files")
	report := guest.Machine{Image: s.Path("image.qcow2"), DiskSize: "200G"}.Run(t, `set -e
		for dir in /var /srv /home /opt; do swapon $dir/swap; echo "$dir reserves $(($(stat -c %b $dir/reserved) / 2048))"; done
		echo "swap files: $(swapon --noheadings | wc -l)"
		echo ', +' | sfdisk --force --no-reread -N 4 /dev/vda && partx --update --nr 4 /dev/vda && resize2fs /dev/vda4
		cp -a /usr/share/doc /var/copy && sync
		echo "changed files: [$(dpkg --verify coreutils systemd)] errors: $(cat /sys/fs/ext4/vda4/errors_count)"
		`+sizes)
	site.Contains(t, report, "swap files: 4", "/var reserves 8", "/srv reserves 8", "/home reserves 8", "/opt reserves 8", "changed files: [] errors: 0")
	checkSizes(t, report, map[string]int{"/": 180000})
}
