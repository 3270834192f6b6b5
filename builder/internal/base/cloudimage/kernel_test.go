//go:build slow

package cloudimage

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

// TestMain moves into a mount namespace, so that no mount outlives the tests.
func TestMain(m *testing.M) {
	if os.Getenv("INGOT_TEST_UNSHARED") != "" || os.Geteuid() != 0 {
		m.Run()
		return
	}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), "INGOT_TEST_UNSHARED=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// mountImage has the kernel mount an image until unmount is called.
func mountImage(t *testing.T, image, options string) (dir string, unmount func()) {
	if os.Geteuid() != 0 {
		t.Fatal("this test has the kernel write its fixtures, so it needs root and loop devices")
	}
	dir = t.TempDir()
	kit.Shell(t, `mount -o "loop,$3" "$1" "$2"`, image, dir, options)
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return dir, func() { kit.Must(t, unix.Unmount(dir, 0)) }
}

// wear adds what only a filesystem in use has: deep trees of directory entries
// and extents, freed entries, overwritten and unwritten blocks, odd times.
func wear(t *testing.T, dir string, largestXattr int) {
	for i := range 20_000 {
		kit.Write(t, fmt.Sprintf("%s/big/%s%d", dir, strings.Repeat("n", i%90), i), "")
	}
	for i := range 10_000 {
		if i < 3000 || i%3 == 0 {
			kit.Must(t, os.Remove(fmt.Sprintf("%s/big/%s%d", dir, strings.Repeat("n", i%90), i)))
		}
	}
	file, err := os.Create(dir + "/fragmented")
	kit.Must(t, err)
	for i := range int64(6000) {
		_, err := file.WriteAt([]byte(fmt.Sprint(i)), i*8192+100)
		kit.Must(t, err)
	}
	kit.Must(t, file.Close())
	kit.Shell(t, `cd "$1"; seq 400000 >overwritten; head -c 3M /dev/urandom >freed; seq 300 >small; sync -f .; rm freed; sync -f .
		printf changed | dd of=overwritten bs=1 seek=200000 conv=notrunc status=none; truncate -s 2000001 overwritten
		fallocate -l 3M unwritten; printf x | dd of=unwritten bs=1M seek=1 conv=notrunc status=none
		cp --reflink=auto overwritten clone; ln -s "$(printf %01000d 0)" long-link; touch -d 1950-01-01 past; touch -d 2100-01-01 future
		mkdir -p few; touch few/{1,2,3,4,5,6,7}; seq 30 >tiny`, dir)
	kit.Must(t, unix.Setxattr(dir+"/past", "user.huge", []byte(kit.Noise(largestXattr)), 0))
	for i := range largestXattr / 60 {
		kit.Must(t, unix.Setxattr(dir+"/future", fmt.Sprint("trusted.", i), []byte(fmt.Sprint(i)), 0))
	}
}

func TestAgreesWithTheKernel(t *testing.T) {
	for _, c := range []struct {
		mkfs, mount  string
		largestXattr int
	}{
		{"mkfs.ext4 -q -b 4096 -N 30000", "", 3000},
		{"mkfs.ext4 -q -b 1024 -N 30000 -O inline_data,ea_inode", "", 1500},
		{"mkfs.xfs -q", "", 60_000},
		{"mkfs.xfs -q -b size=1k -n size=8k -i nrext64=1 -m bigtime=0", "", 60_000},
		{"mkfs.btrfs -q", "", 10_000},
		{"mkfs.btrfs -q -n 4k -O ^no-holes", "compress-force=zlib", 3000},
		{"mkfs.btrfs -q", "compress-force=lzo", 3000},
		{"mkfs.btrfs -q", "compress-force=zstd:1", 3000},
	} {
		t.Run(c.mkfs+" "+c.mount, func(t *testing.T) {
			image := makeImage(t, "", `truncate -s 512M image; `+c.mkfs+` image`)
			dir, unmount := mountImage(t, image, c.mount)
			wear(t, kit.KnownTree(t, dir), c.largestXattr)
			want := kit.Scan(t, dir)
			if !strings.Contains(c.mkfs, "btrfs") {
				kit.Shell(t, `sync -f "$1"`, dir)
				kit.WantError(t, Read(image, kit.Listing{}, Options{}), "not unmounted cleanly")
			}
			unmount()
			kit.Compare(t, list(t, image), want)
		})
	}
}

func TestFedoraSubvolumes(t *testing.T) {
	source, _ := fedoraFiles(t, strings.Replace(fedoraFstab, "subvol=var", "subvolid=258", 1))
	image := makeImage(t, source, fedoraMkfs+`btrfs; mv btrfs image`)
	dir, unmount := mountImage(t, image, "compress=zstd:1")
	kit.Shell(t, `cd "$1"; btrfs -q subvolume create root; btrfs -q subvolume create home; btrfs -q subvolume create var
		cp -a "$2"/btrfs/. .; btrfs -q subvolume create var/lib/machines; echo nested >var/lib/machines/a
		btrfs -q subvolume snapshot var home/snapshot; btrfs -q subvolume snapshot root a-snapshot; touch a-snapshot/stale`, dir, source)
	kit.KnownTree(t, dir+"/root/opt")
	whole := t.TempDir()
	kit.Shell(t, `cd "$1"; cp -a root/. home var "$3"/boot "$2"; cp -a "$3"/esp "$2"/boot/efi; rm "$2"/var/covered
		touch -r var "$2"/var`, dir, whole, source)
	unmount()
	got := t.TempDir()
	kit.Must(t, Extract(makeImage(t, source, `mv "`+image+`" btrfs; `+makeFedoraDisk), got, Options{}))
	kit.Compare(t, kit.Scan(t, got), kit.Scan(t, whole), func(name string, f *kit.File) {
		if strings.HasPrefix(name, "/boot") || name == "/" || name == "/home/snapshot/lib/machines" {
			onlyContent(name, f)
		}
	})
}
