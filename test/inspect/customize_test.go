package inspect_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func newCustomizer(t *testing.T) *site.Site {
	s := site.New(t)
	s.Element("change", site.Files{"install.d/50-change": site.Hook(`echo "$DISTRO_NAME $DIB_RELEASE $DIB_ROOT_LABEL" >/etc/changed`)})
	s.Element("bulky", site.Files{"install.d/50-bulky": site.Hook(`head -c "$BULK" /dev/zero | tr '\0' x >/bulk`)})
	s.Element("named", site.Files{"install.d/50-named": site.Hook(`printf 'ID=derived\nID_LIKE="rhel fedora"\nVERSION_ID=9.4\n' >/etc/os-release`)})
	return s
}

// makeVendorImage lays a tree out with the real tools. $1 is sfdisk's input,
// whose root must start at 16 MiB, and whose ESP and spare partition at 4 and 12.
const makeVendorImage = `mkdir root; tar -C root -xf image.tar; mkdir -p root/boot/efi
	printf '# by the vendor\nUUID=11111111-2222-3333-4444-555555555555 / ext4 rw 0 1\nUUID=7B77-95E7 /boot/efi vfat defaults\n' >root/etc/fstab
	head -c 16M /dev/urandom >vendor.raw; truncate -s 57M vendor.raw; printf "$1" | sfdisk -q --wipe never vendor.raw
	unshare -r mke2fs -q -F -t ext4 -b 4096 -L its-root -U 11111111-2222-3333-4444-555555555555 -E offset=$((16<<20)) -d root vendor.raw 40M
	mkfs.vfat -i 7B7795E7 -C esp 7168; mcopy -i esp root/etc/fstab ::loader; dd if=esp of=vendor.raw bs=1M seek=4 conv=notrunc status=none
	qemu-img convert -c -O qcow2 vendor.raw vendor.qcow2`

// describeDisk prints what must stay the same, as other tools see it.
const describeDisk = `sfdisk --dump "$1" | sed "s/$1//"; sfdisk --verify "$1" | grep -v -e "^$1" -e free -e nallocated
	for at in 4 16; do blkid -p -O $((at<<20)) -o export -s LABEL -s UUID -s TYPE "$1" | grep -v DEVNAME; done
	head -c 440 "$1" | md5sum; for at in 1 12; do dd if="$1" bs=1M skip=$at count=2 status=none | md5sum; done
	e2fsck -fn "$1?offset=$((16<<20))" >/dev/null 2>&1`

func TestCustomizeKeepsAVendorsDisk(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]string{
		"gpt": `label: gpt\nx14: start=2048,size=6000,type=21686148-6449-6E6F-744E-656564454649\nx15: start=4MiB,size=7MiB,type=U\n` +
			`x3: start=12MiB,size=3MiB,name=spare\nx1: start=16MiB,size=81925,attrs=GUID:59\n`,
		"mbr": `4MiB,7MiB,ef,*\n11MiB,,5\n12MiB,3MiB\n16MiB,\n`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newCustomizer(t)
			s.Run("TINY_PROGRAMS=grub-probe", "disk-image-create", "-n", "-t", "tar", "tiny", "named")
			s.Element("probing", site.Files{"install.d/60-probe": site.Hook(`id=$(grub-probe -t fs_uuid /); ls "/dev/disk/by-uuid/$id"`)})
			shell(s, makeVendorImage, table)
			before := shell(s, describeDisk, "vendor.raw")

			site.Contains(t, s.Run("ingot", "customize", "vendor.qcow2", "-t", "raw", "-o", "new", "change", "probing"), "by-uuid/11111111-2222-")
			equal(t, "the disk", shell(s, describeDisk, "new.raw"), before)
			equal(t, "the files", s.Run("ingot", "cat", "new.raw", "/etc/changed", "/etc/fstab", "/boot/efi/loader"), "rhel 9 its-root\n"+strings.Repeat(s.Read("root/etc/fstab"), 2))

			s.Run("BULK=50M", "ingot", "customize", "vendor.qcow2", "-t", "raw", "-o", "big", "bulky")
			sizes := regexp.MustCompile(`(?m)(last-lba: |(?:32768|22528), size=) *\d+`)
			equal(t, "the grown disk", sizes.ReplaceAllString(shell(s, describeDisk, "big.raw"), ""), sizes.ReplaceAllString(before, ""))
			site.Contains(t, s.Run("ingot", "ls", "-l", "big.raw", "/bulk"), " 52428800 ")
		})
	}
}

func TestCustomizeKeepsThinLVMAndUsesTheCache(t *testing.T) {
	t.Parallel()
	s := newCustomizer(t)
	s.Run("DIB_BLOCK_DEVICE_CONFIG="+thinLayout, "disk-image-create", "-n", "-t", "raw", "-o", "old", "--image-size", "0.5", "tiny", "named")
	const describeVolumes = `sfdisk --dump "$1" | sed "s/$1//"; dd if="$1" of=pv bs=1M skip=9 count=2 status=none
		pvck --dump metadata pv 2>/dev/null | grep -E '^(id|extent_count|type|chunk_size) = |\{$'`
	s.Run("ingot", "customize", "old.raw", "-t", "raw", "-o", "new", "change")
	volumes := shell(s, describeVolumes, "new.raw")
	site.Contains(t, volumes, "\nid = ", `type = "thin"`)
	equal(t, "the volumes", volumes, shell(s, describeVolumes, "old.raw"))
	output, _ := s.Try("ingot", "diff", "old.raw", "new.raw")
	if site.Contains(t, output, "  + /etc/changed\n"); strings.Contains(output, "  ~ ") || strings.Contains(output, "  - ") {
		t.Errorf("more has changed:\n%s", output)
	}

	s.Run("ingot", "customize", "old.raw", "-t", "tar", "-o", "new", "change")
	type step struct {
		Name   string
		Cached bool
	}
	cached := map[string]bool{}
	for _, step := range decode[struct{ Steps []step }](t, s.Read("new.d/build.json")).Steps {
		cached[step.Name] = step.Cached
	}
	equal(t, "what came from the cache", cached["root.d/10-existing-image"] && cached["install.d/50-change"], true)

	fails(t, s, 1, "cannot shrink", "customize", "old.raw", "--image-size", "0.1", "change")
	fails(t, s, 1, "--root-label", "customize", "old.raw", "--root-label", "other", "change")
	s.Run("ingot", "customize", "new.tar", "-o", "plain", "--root-label", "other", "block-device-gpt")
	site.Contains(t, s.Run("ingot", "cat", "plain.qcow2", "/etc/fstab"), "LABEL=other / ext4")
}

func TestCustomizeLeavesAptsListsAsTheyWere(t *testing.T) {
	t.Parallel()
	s := newCustomizer(t)
	s.Element("listed", site.Files{"install.d/50-listed": site.Hook(`mkdir -p /var/lib/apt/lists; echo vendor >/var/lib/apt/lists/main`)})
	s.Element("updating", site.Files{"install.d/50-updating": site.Hook(`cd /var/lib/apt/lists; echo build | tee extra >new; mv new main`)})
	s.Build("-n", "-t", "tar", "-o", "old", "tiny", "named", "listed")
	s.Run("ingot", "customize", "old.tar", "-t", "tar", "-o", "new", "updating")
	equal(t, "apt's files", s.Run("ingot", "ls", "-R", "new.tar", "/var/lib/apt"), s.Run("ingot", "ls", "-R", "old.tar", "/var/lib/apt"))
	equal(t, "the list", s.Run("ingot", "cat", "new.tar", "/var/lib/apt/lists/main"), "vendor\n")
}
