// Package layouts_test builds images with LVM, xfs, btrfs and unusual tables.
package layouts_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

const linearLayout = `
- local_loop: {name: image0, size: 3GiB}
- partitioning: {base: image0, label: mbr, partitions: [{name: all, flags: [boot, primary], size: 100%}]}
- lvm:
    name: lvm
    base: [all]
    pvs: [{name: pv, base: all}]
    vgs: [{name: my-vg, base: [pv]}]
    lvs:
      - {name: root, base: my-vg, size: 1800MiB}
      - {name: var, base: my-vg, size: 600MiB}
      - {name: home, base: my-vg, size: 100MiB}
- mkfs: {name: fs_root, base: root, type: ext4, mount: {mount_point: /, fstab: {fsck-passno: 1}}}
- mkfs: {name: fs_var, base: var, type: ext4, mount: {mount_point: /var, fstab: {}}}
- mkfs: {name: fs_home, base: home, type: ext4, mount: {mount_point: /home, fstab: {}}}
`

const thinLayout = `
- local_loop: {name: image0, size: 4GiB}
- partitioning:
    base: image0
    label: gpt
    partitions:
      - {name: ESP, type: EF00, size: 64MiB, mkfs: {type: vfat, mount: {mount_point: /boot/efi, fstab: {}}}}
      - {name: BSP, type: EF02, size: 8MiB}
      - {name: boot, size: 400MiB, mkfs: {type: xfs, mount: {mount_point: /boot, fstab: {}}}}
      - {name: rest, size: 100%}
- lvm:
    name: lvm
    base: [rest]
    pvs: [{name: pv, base: rest}]
    vgs: [{name: vg, base: [pv]}]
    lvs:
      - {name: pool, base: vg, type: thin-pool, size: 3200MiB}
      - {name: lv_root, base: vg, type: thin, thin-pool: pool, size: 2000MiB}
      - {name: lv_var, base: vg, type: thin, thin-pool: pool, size: 700MiB}
      - {name: lv_home, base: vg, type: thin, thin-pool: pool, size: 320MiB}
- mkfs: {name: fs_root, base: lv_root, type: xfs, mount: {mount_point: /, fstab: {fsck-passno: 1}}}
- mkfs: {name: fs_var, base: lv_var, type: xfs, mount: {mount_point: /var, fstab: {}}}
- mkfs: {name: fs_home, base: lv_home, type: xfs, mount: {mount_point: /home, fstab: {}}}
`

const logicalLayout = `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: mbr
    partitions:
      - {name: swap, flags: [boot, primary], size: 64MiB, mkfs: {type: swap, mount: {mount_point: none, fstab: {fsck-passno: 0}}}}
      - {name: home, size: 64MiB, mkfs: {type: ext3, mount: {mount_point: /home, fstab: {}}}}
      - {name: root, size: 100%, mkfs: {type: btrfs, mount: {mount_point: /, fstab: {fsck-passno: 0}}}}
`

func TestEachLayoutIsCachedAndReproducible(t *testing.T) {
	for name, layout := range map[string]string{"linear": linearLayout, "thin": thinLayout, "logical": logicalLayout} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := site.New(t)
			s.Set("DIB_BLOCK_DEVICE_CONFIG", layout)
			s.Set("SOURCE_DATE_EPOCH", "1700000000")
			s.Build("-n", "-o", "image", "tiny")
			s.Build("-n", "-o", "image", "tiny")
			s.Verdicts("image").Cached("write images")
			s.Build("-n", "-o", "uncached", "--no-cache", "tiny")
			s.Run("cmp", "image.qcow2", "uncached.qcow2")
		})
	}
}

func TestThePlanRefusesWhatGRUBCannotStart(t *testing.T) {
	for want, layout := range map[string]string{
		"lv_root holds /boot, and GRUB cannot read a thin volume": strings.Replace(thinLayout, "mount_point: /boot,", "mount_point: /srv,", 1),
		"GPT with no BIOS boot partition":                         strings.Replace(thinLayout, "type: EF02", "type: '8300'", 1),
	} {
		s := site.New(t)
		s.Set("DIB_BLOCK_DEVICE_CONFIG", layout)
		output, status := s.Try("disk-image-create", "debian-minimal", "vm")
		if site.Contains(t, output, want); status == 0 || strings.Contains(output, "root.d") {
			t.Errorf("status %d, or a hook ran:\n%s", status, output)
		}
	}
}
