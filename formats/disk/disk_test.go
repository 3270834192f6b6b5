package disk_test

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/tree"
)

const mbrLayout = `
- local_loop: {name: image0}
- partitioning:
    base: image0
    label: mbr
    partitions:
      - {name: root, flags: [boot, primary], size: 50%, mkfs: {mount: {mount_point: /}}}
      - {name: swap, type: '0x82', size: 1MiB, mkfs: {type: swap}}
      - {name: log, size: 20MiB, mkfs: {type: ext3, mount: {mount_point: /var/log}}}
      - {name: spare, size: 8MiB, mkfs: {type: ext2}}
      - {name: new, size: 8MiB, mkfs: {type: ext2, mount: {mount_point: /srv/new}}}
      - {name: var, size: 100%, mkfs: {type: ext4, mount: {mount_point: /var}}}
`

func TestEachMountGetsItsSubtree(t *testing.T) {
	t.Parallel()
	shared := regular("/etc/shared", "shared")
	log := special("/var/log", tree.Directory).with(func(e *tree.Entry) { e.Mode, e.GID = 0o2750, 4 })
	files := []file{shared, shared.linkedAs("/var/a"), shared.linkedAs("/var/b"), regular("/var/log/syslog", "log"), regular("/var.d/c", "c")}
	im := build(t, mbrLayout, append(files, log)...)
	im.wantContent(files...)
	im.wantEntry(log)
	wantIn(t, im.stat("/etc/shared"), "Links: 1 ")
	wantIn(t, im.stat("/var/b"), "Links: 2 ")
	for _, point := range [][2]string{{"mkfs_root", "/var"}, {"mkfs_root", "/srv/new"}, {"mkfs_var", "/log"}} {
		if listing := output(t, "debugfs", "-R", "ls -p "+point[1], im.volumes[point[0]]); len(strings.Fields(listing)) != 2 {
			t.Errorf("%s of %s is not an empty directory:\n%s", point[1], point[0], listing)
		}
	}
}

func TestSameRequestGivesSameBytes(t *testing.T) {
	hash := func(yaml, zone string, umask int, newest time.Time) string {
		t.Setenv("TZ", zone)
		t.Setenv("SOURCE_DATE_EPOCH", fmt.Sprint(newest.Unix()))
		t.Setenv("LC_ALL", zone)
		defer unix.Umask(unix.Umask(umask))
		touch := func(e *tree.Entry) { e.ModTime = newest }
		files := append(portableFiles(), regular("/var/a", noise(3, mib)), regular("/boot/efi/EFI/new.efi", "x").with(touch), regular("/New", "x").with(touch))
		r := plan(t, yaml, layout.Options{}, layout.Sizing{}, plant(t, files...))
		r.Clamp, r.Time = true, buildTime.In(newest.Location())
		must(t, disk.Write(t.Context(), r))
		sum := sha256.New()
		eachData(t, r.Path, func(offset int64, data []byte) { fmt.Fprintf(sum, "%d %s", offset, data) })
		return fmt.Sprintf("%d %x", r.Size, sum.Sum(nil))
	}
	first := map[string]string{efiLayout: "", lvmLayout: ""}
	for yaml := range first {
		first[yaml] = hash(yaml, "UTC", 0o022, buildTime.Add(time.Hour))
	}
	time.Sleep(time.Second) // so that any reading of the clock shows
	for yaml := range first {
		if second := hash(yaml, "Asia/Tokyo", 0o077, buildTime.Add(99*time.Hour).In(time.FixedZone("", 9*3600))); first[yaml] != second {
			t.Errorf("two disks differ: %s and %s, of%s", first[yaml], second, yaml)
		}
	}
}

func TestBIOSBootCode(t *testing.T) {
	t.Parallel()
	boot, core := noise(1, 512), noise(2, 30000)
	for yaml, start := range map[string]uint64{mbrLayout: 1, efiLayout: 551 * 2048} {
		r := plan(t, yaml, layout.Options{}, layout.Sizing{}, plant(t))
		r.BIOS = &disk.BIOSBoot{BootImage: []byte(boot), CoreImage: []byte(core)}
		write(t, r)
		written, err := os.Open(r.Path)
		must(t, err)
		defer written.Close()
		number := func(n uint64) string { return string(binary.LittleEndian.AppendUint64(nil, n)) }
		for offset, want := range map[uint64]string{
			0:           boot[:0x5c] + number(start) + boot[0x64:440],
			start * 512: core[:0x1f4] + number(start+1) + core[0x1fc:],
		} {
			got := make([]byte, len(want))
			if _, err := written.ReadAt(got, int64(offset)); err != nil || string(got) != want {
				t.Errorf("%s: wrong boot code at %d (%v)", r.Layout.Table, offset, err)
			}
		}
	}
}

func TestBIOSNeedsRoom(t *testing.T) {
	t.Parallel()
	for cause, yaml := range map[string]string{
		"no partition table":     layout.Fallback,
		"no BIOS boot partition": strings.Replace(efiLayout, "EF02", "8300", 1),
		"4096-byte sectors":      strings.Replace(efiLayout, "image0}", "image0, block_size: 4096}", 1),
		"remove its mkfs":        strings.Replace(efiLayout, "8MiB", "8MiB, mkfs: {type: ext2}", 1),
		"raise align":            strings.Replace(mbrLayout, "label: mbr", "label: mbr\n    align: 4KiB", 1),
	} {
		r := plan(t, yaml, layout.Options{}, layout.Sizing{}, plant(t))
		r.BIOS = &disk.BIOSBoot{BootImage: make([]byte, 512), CoreImage: make([]byte, 30000)}
		wantFailure(t, r, cause)
	}
}

func TestLargeDiskIsSparse(t *testing.T) {
	t.Parallel()
	for _, root := range []string{"ext4", "xfs", "btrfs"} {
		wantSparse(t, efiLayout, root)
	}
	wantSparse(t, thinRootLayout, "")
}

func wantSparse(t *testing.T, yaml, root string) {
	r := plan(t, yaml, layout.Options{RootType: root}, layout.Sizing{ImageBytes: 100 << 30}, plant(t, regular("/a", "abc")))
	var last [2]int64
	r.Progress = func(done, total int64) { last = [2]int64{done, total} }
	write(t, r)
	var st unix.Stat_t
	must(t, unix.Stat(r.Path, &st))
	if st.Size != 100<<30 || st.Blocks*512 > 32*mib {
		t.Errorf("a disk of %d bytes takes %d", st.Size, st.Blocks*512)
	}
	if last[0] == 0 || last[0] != last[1] {
		t.Errorf("progress ended at %v", last)
	}
}

func TestGPTBeyondTwoTiB(t *testing.T) {
	t.Parallel()
	yaml := strings.Replace(efiLayout, "8MiB", "3TiB", 1)
	im := build(t, yaml, regular("/a", "far out"))
	im.wantContent(regular("/a", "far out"))
	wantIn(t, output(t, "fdisk", "-l", "-t", "dos", im.Path), " 4294967295 ")
}

func TestCancel(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := disk.Write(ctx, plan(t, efiLayout, layout.Options{}, layout.Sizing{}, plant(t))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRefusedRequestKeepsTheOlderDisk(t *testing.T) {
	r := plan(t, mbrLayout, layout.Options{}, layout.Sizing{}, plant(t))
	must(t, os.WriteFile(r.Path, []byte("older"), 0o644))
	r.Size = mib
	if err := disk.Write(t.Context(), r); err == nil {
		t.Fatal("the partitions fit in 1 MiB")
	}
	if content, err := os.ReadFile(r.Path); string(content) != "older" {
		t.Errorf("the older disk holds %q, %v", content, err)
	}
}

func TestTools(t *testing.T) {
	names := disk.Tools(plan(t, mbrLayout, layout.Options{}, layout.Sizing{}, plant(t)).Layout)
	if !slices.Equal(names, []string{"mke2fs", "debugfs"}) {
		t.Errorf("got %v", names)
	}
}

// BenchmarkWrite makes EFI disks from trees with a label on every entry.
func BenchmarkWrite(b *testing.B) {
	for _, c := range []struct {
		name        string
		files, each int
		size        int64
	}{
		{"730MiB-17000-files", 17000, 730 * mib / 17000, 0},
		{"730MiB-on-100GiB", 17000, 730 * mib / 17000, 100 << 30},
		{"50000-small-files", 50000, 100, 0},
		{"100GiB-empty", 10, 100, 100 << 30},
	} {
		b.Run(c.name, func(b *testing.B) {
			files, content := make([]file, c.files), noise(1, c.each)
			for i := range files {
				files[i] = regular(fmt.Sprintf("/usr/%d/%d/file%d", i/500, i/12, i), content).attr("security.selinux", label)
			}
			planted := plant(b, files...)
			for _, root := range []string{"ext4", "xfs", "btrfs", "thin-xfs"} {
				b.Run(root, func(b *testing.B) {
					yaml := efiLayout
					if root == "thin-xfs" {
						yaml = thinRootLayout
					}
					r := plan(b, yaml, layout.Options{RootType: root}, layout.Sizing{ImageBytes: c.size}, planted)
					for b.Loop() {
						must(b, disk.Write(b.Context(), r))
						must(b, os.Remove(r.Path))
					}
				})
			}
		})
	}
}
