package cloudimage

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

// makeImage runs a script that turns the directory $1 into the file "image".
func makeImage(t testing.TB, source, script string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "it's a dïr")
	kit.Shell(t, `mkdir "$2"; cd "$2"; `+script, source, dir)
	return filepath.Join(dir, "image")
}

func list(t testing.TB, image string) kit.Listing {
	t.Helper()
	got := kit.Listing{}
	kit.Must(t, Read(image, got, Options{}))
	return got
}

const (
	makeExt4  = `mke2fs -q -t ext4 -d "$1" raw 24M; `
	makeBtrfs = `truncate -s 120M raw; mkfs.btrfs -q --rootdir "$1" raw; `
	toQcow2   = `qemu-img convert -c -O qcow2 raw image`
)

// noACLs is for mksquashfs, whose format has no place for them.
func noACLs(name string, f *kit.File) {
	if strings.HasPrefix(name, "/home/user") {
		f.Xattrs = ""
	}
}

func TestGivesBackTheKnownTree(t *testing.T) {
	source := kit.KnownTree(t, t.TempDir())
	want := kit.Scan(t, source)
	check := func(name, script string, blurs ...kit.Blur) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kit.Compare(t, list(t, makeImage(t, source, script)), want, append(blurs, kit.WholeSeconds, kit.AnyRoot)...)
		})
	}
	for _, options := range []string{
		"-t ext4 -b 4096", "-t ext4 -b 65536 -F", "-t ext2 -b 1024 -I 128", "-t ext4 -b 1024 -g 256 -N 768 -O meta_bg,^resize_inode,^flex_bg,^has_journal",
		"-t ext4 -b 4096 -C 8192 -O bigalloc,^64bit",
	} {
		check("mke2fs "+options, `mke2fs -q `+options+` -d "$1" image 24M; e2fsck -fyD image || [ $? = 1 ]`)
	}
	for _, options := range []string{"", "-c", "-c -o compat=0.10,cluster_size=512", "-c -o compression_type=zstd", "-o extended_l2=on"} {
		check("qcow2 "+options, makeExt4+`qemu-img convert -O qcow2 `+options+` raw image`)
	}
	for _, compressor := range []string{"gzip", "xz", "zstd", "lzo", "lz4"} {
		check("squashfs "+compressor, `mksquashfs "$1" image -quiet -comp `+compressor, noACLs)
	}
	check("btrfs", makeBtrfs+toQcow2, kit.NoDeviceNumbers)
	check("raw.xz", makeExt4+`xz -0 <raw >image`)
	check("qcow2.xz", makeExt4+`qemu-img convert -O qcow2 raw q; xz -0 <q >image`)
	check("logical partition", `truncate -s 32M image; printf ',1M,82\n,,5\n,1M\nstart=16384\n' | sfdisk -q image
		mke2fs -q -t ext4 -E offset=$((8<<20)) -d "$1" image 24M`)
}

func TestExtractWritesTheTree(t *testing.T) {
	source := kit.KnownTree(t, t.TempDir())
	for _, script := range []string{makeExt4 + toQcow2, `tar -C "$1" -cSzf image --xattrs --xattrs-include='*' .`} {
		dir := t.TempDir()
		// mke2fs gives the root to uid 0 unless told otherwise.
		script = strings.Replace(script, "-d", `-E root_owner=$(id -u):$(id -g) -d`, 1)
		kit.Must(t, Extract(makeImage(t, source, script), dir, Options{}))
		kit.Compare(t, kit.Scan(t, dir), kit.Scan(t, source), kit.WholeSeconds, kit.AnyRoot)
		var st unix.Stat_t
		if kit.Must(t, unix.Stat(filepath.Join(dir, kit.SparseFile), &st)); st.Blocks*512 > 1<<20 {
			t.Errorf("the holes were filled: %d blocks", st.Blocks)
		}
	}
}

func TestXFS(t *testing.T) {
	source := kit.KnownTree(t, t.TempDir())
	want := kit.Scan(t, source)
	proto := filepath.Join(t.TempDir(), "proto")
	kit.Write(t, proto, kit.Protofile(source, want))
	for _, options := range []string{"", "-m crc=0", "-i nrext64=1 -n size=16k -b size=1k"} {
		image := makeImage(t, proto, `truncate -s 320M raw; mkfs.xfs -q `+options+` -p "$1" raw; qemu-img convert -O qcow2 raw image`)
		kit.Compare(t, list(t, image), want, kit.NoTimes, kit.AnyRoot)
	}
}

const fedoraFstab = `# made by the installer
UUID=11111111-2222-3333-4444-55555555AAAA / btrfs compress=zstd:1,subvol=root 0 1
PARTUUID=aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee /boot ext4 defaults 0 0
LABEL=fedora\040os /home/ btrfs subvol=/home 0 0
/dev/vda4 /var btrfs subvol=var 0 0
UUID=7B77-95E7 /boot/efi vfat umask=0077,shortname=winnt 0 0
tmpfs /tmp tmpfs defaults 0 0
/dev/vdb /mnt auto defaults 0 0
UUID=99999999-2222-3333-4444-555555555555 none swap sw 0 0
`

// makeFedoraDisk expects the file "btrfs" of 120 MiB, and $1/boot and $1/esp.
const makeFedoraDisk = `truncate -s 180M raw
	sfdisk -q raw <<-END
	label: gpt
	size=1MiB, type=21686148-6449-6E6F-744E-656564454649
	size=40MiB, type=U
	size=8MiB, uuid=aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee
	size=120MiB
	END
	mkfs.vfat -F 32 -i 7B7795E7 -C esp 40960; mcopy -s -i esp "$1"/esp/* ::
	mke2fs -q -t ext4 -d "$1"/boot boot 8M
	put() { dd if=$1 of=raw bs=1M seek=$2 conv=notrunc,sparse status=none; }
	put esp 2; put boot 42; put btrfs 50; ` + toQcow2

const fedoraMkfs = `truncate -s 120M btrfs; mkfs.btrfs -q -L 'fedora os' -U 11111111-2222-3333-4444-55555555aaaa `

// fedoraFiles returns the sources of each filesystem, and the tree they make.
func fedoraFiles(t *testing.T, fstab string) (source string, want kit.Listing) {
	source, whole := t.TempDir(), t.TempDir()
	for name, content := range map[string]string{
		"btrfs/root/etc/fstab": fstab, "btrfs/root/var/covered": "hidden by the mount", "btrfs/home/user/a": "1", "btrfs/var/lib/rpm/db": "2",
		"boot/vmlinuz": "3", "esp/EFI/BOOT/BOOTX64.EFI": kit.Noise(5000), "esp/EFI/fedora/grub.cfg": "4", "esp/EFI/fedora/A Löng Name.config": "",
	} {
		kit.Write(t, filepath.Join(source, name), content)
	}
	kit.Shell(t, `cd "$1"; cp -a btrfs/root/. btrfs/home btrfs/var boot "$2"; cp -a esp "$2"/boot/efi; rm "$2"/var/covered`, source, whole)
	return source, kit.Scan(t, whole)
}

func onlyContent(_ string, f *kit.File) { *f = kit.File{Type: f.Type, Content: f.Content} }

// Directories stand in for subvolumes, which older mkfs.btrfs cannot make.
// The slow tests make real ones.
func TestFedoraLayout(t *testing.T) {
	source, want := fedoraFiles(t, fedoraFstab)
	got, warnings := kit.Listing{}, ""
	image := makeImage(t, source, fedoraMkfs+`--rootdir "$1"/btrfs btrfs; `+makeFedoraDisk)
	kit.Must(t, Read(image, got, Options{Warn: func(message string) { warnings += message }}))
	kit.Compare(t, got, want, onlyContent)
	if warnings != "/mnt stays as it is: the fstab's /dev/vdb is not in the image" {
		t.Errorf("warnings: %s", warnings)
	}

	source, _ = fedoraFiles(t, fedoraFstab+"LABEL=gone /srv xfs defaults\n")
	image = makeImage(t, source, fedoraMkfs+`--rootdir "$1"/btrfs btrfs; `+makeFedoraDisk)
	kit.WantError(t, Read(image, kit.Listing{}, Options{}), "LABEL=gone on /srv")
}

func TestESPWithoutFstab(t *testing.T) {
	source, _ := fedoraFiles(t, "")
	for _, kind := range []string{"-F 12 -s 16", "-F 16 -s 1"} {
		got := list(t, makeImage(t, source, `truncate -s 20M image; printf ',8M\n,8M,ef\n' | sfdisk -q image
			mke2fs -q -E offset=$((1<<20)) -d "$1"/boot image 8M
			mkfs.vfat `+kind+` -C esp 8192; head -c 50000 /dev/zero | tr '\0' x >"$1"/esp/big; mcopy -s -i esp "$1"/esp/* ::
			dd if=esp of=image bs=1M seek=9 conv=notrunc status=none`))
		for name, f := range kit.Scan(t, source+"/esp") {
			if g, ok := got[path.Join("/boot/efi", name)]; !ok || g.Content != f.Content {
				t.Errorf("%s: %s is %+v", kind, name, g)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	source := t.TempDir()
	kit.Write(t, source+"/a", kit.Noise(1<<20))
	for script, want := range map[string]string{
		`qemu-img create -f qcow2 base 1M; qemu-img create -f qcow2 -b base -F qcow2 image`: "backing file",
		`qemu-img create -f qcow2 -o data_file=data image 1M`:                               "external data file",
		`echo '<html>Not found</html>' >image`:                                              "must be a qcow2, raw",
		`touch image`:                                                                       "must be a qcow2, raw",
		makeExt4 + toQcow2 + `; truncate -s -500K image`:                                    "cut off",
		makeExt4 + `xz -0 <raw | head -c -20 >image || true`:                                "decompress",
		makeExt4 + `debugfs -w -R 'feature needs_recovery' raw; mv raw image`:               "not unmounted cleanly",
		makeExt4 + `debugfs -w -R 'ln / /loop' raw; mv raw image`:                           "reached twice",
		makeExt4 + `debugfs -w -R 'sif /a size 0x7000000000000000' raw; mv raw image`:       "16 TiB",
		`mksquashfs "$1" image -quiet; truncate -s 500K image`:                              "cut off",
		`truncate -s 9M image; echo , | sfdisk -q image; truncate -s 5M image`:              "partition 1: the image is cut off",
	} {
		image := makeImage(t, source, script)
		kit.WantError(t, Read(image, kit.Listing{}, Options{}), image, want)
		kit.Must(t, os.Remove(image))
	}
}
