package disk_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/sparse"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/host/hosttool"
	"github.com/ingot/ingot/internal/testkit/judge"
)

var judgePackages = map[string]string{
	"e2fsck": "e2fsprogs", "debugfs": "e2fsprogs", "resize2fs": "e2fsprogs", "blkid": "util-linux", "mkswap": "util-linux",
	"sfdisk": "fdisk", "fdisk": "fdisk", "sgdisk": "gdisk", "fsck.vfat": "dosfstools", "mcopy": "mtools", "mdir": "mtools",
	"grub-mkimage": "grub-common", "grub-fstest": "grub-common", "xfs_repair": "xfsprogs", "xfs_db": "xfsprogs", "btrfs": "btrfs-progs",
	"pvck": "lvm2", "lvm": "lvm2", "thin_check": "thin-provisioning-tools", "thin_dump": "thin-provisioning-tools",
}

func run(t testing.TB, tool string, args ...string) (stdout, stderr string) {
	t.Helper()
	must(t, hosttool.Require(tool, judgePackages[tool], "this test"))
	var out bytes.Buffer
	stderr, err := mkfs.Command{Tool: tool, Args: args, Env: []string{"LC_ALL=C.UTF-8"}, Stdout: &out}.Run(t.Context())
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, &out)
	}
	return out.String(), stderr
}

func output(t testing.TB, tool string, args ...string) string {
	t.Helper()
	stdout, _ := run(t, tool, args...)
	return stdout
}

// image is a written disk with each filesystem cut out into a file.
type image struct {
	disk.Request
	t       *testing.T
	volumes map[string]string // by the filesystem's name
}

func inspect(t *testing.T, r disk.Request) *image {
	t.Helper()
	im := &image{Request: r, t: t, volumes: map[string]string{}}
	placement, err := r.Layout.Place(r.Size)
	must(t, err)
	if r.Layout.Table != layout.NoTable {
		im.judgeTable(placement)
	}
	logical := im.judgeLVM(placement)
	for i, fs := range r.Layout.Filesystems {
		volume := logical[fs.Base]
		if volume == "" {
			volume = im.cut(placement.Filesystems[i])
		}
		im.volumes[fs.Name] = volume
		for tag, want := range map[string]string{"TYPE": string(fs.Type), "LABEL": fs.Label, "UUID": fs.UUID} {
			if got := output(t, "blkid", "-p", "-o", "value", "-s", tag, volume); got != want+"\n" {
				t.Errorf("%s: blkid gives the %s %q, want %q", fs.Name, tag, got, want)
			}
		}
		switch fs.Type {
		case layout.Swap:
		case layout.XFS:
			run(t, "xfs_repair", "-n", "-o", "bhash=1024", "-f", volume)
		case layout.Btrfs:
			wantIn(t, output(t, "btrfs", "check", "--check-data-csum", volume), "no error found")
		case layout.VFAT:
			if report := output(t, "fsck.vfat", "-n", volume); strings.Count(report, "\n") != 2 {
				t.Errorf("fsck.vfat has remarks:\n%s", report)
			}
		default:
			if report := output(t, "e2fsck", "-fn", volume); strings.Contains(report, "? no") {
				t.Errorf("e2fsck has remarks:\n%s", report)
			}
		}
	}
	return im
}

func (im *image) judgeTable(placement *layout.Placement) {
	t, l := im.t, im.Layout
	if l.SectorSize == 512 {
		im.judgeWithSfdisk(placement)
	}
	// Only fdisk can be told a file's sector size.
	listing, complaints := run(t, "fdisk", "-b", fmt.Sprint(l.SectorSize), "-l", "-o", "Device,Start,Sectors", im.Path)
	if complaints != "" {
		t.Errorf("fdisk complains: %s", complaints)
	}
	listing = strings.ToLower(strings.Join(strings.Fields(listing), " "))
	wantIn(t, listing, l.DiskID)
	for i, extent := range placement.Partitions {
		wantIn(t, listing, fmt.Sprintf(".raw%d %d %d", l.Partitions[i].Number, extent.Offset/l.SectorSize, extent.Size/l.SectorSize))
	}
}

func (im *image) judgeWithSfdisk(placement *layout.Placement) {
	t, l := im.t, im.Layout
	verdict, complaints := run(t, "sfdisk", "--verify", im.Path)
	if wantIn(t, verdict, "No errors detected"); complaints != "" {
		t.Errorf("sfdisk complains: %s", complaints)
	}
	if l.Table == layout.GPT {
		wantIn(t, output(t, "sgdisk", "-v", im.Path), "No problems found")
	}
	type partition struct {
		Start            int64
		Type, UUID, Name string
		Bootable         bool
	}
	var dump struct {
		PartitionTable struct{ Partitions []partition }
	}
	must(t, json.Unmarshal([]byte(output(t, "sfdisk", "--json", im.Path)), &dump))
	found := map[partition]bool{}
	for _, p := range dump.PartitionTable.Partitions {
		found[p] = true
	}
	for i, p := range l.Partitions {
		want := partition{Start: placement.Partitions[i].Offset / 512, Type: fmt.Sprintf("%x", p.MBRType), Bootable: p.Boot}
		if l.Table == layout.GPT {
			want.Type, want.UUID, want.Name = p.GPTType, strings.ToUpper(p.UUID), p.Name
		}
		if !found[want] {
			t.Errorf("sfdisk finds %v, without %v", found, want)
		}
	}
}

func (im *image) cut(extent layout.Extent) string {
	return assemble(im.t, extent.Size, piece{im.Path, extent, 0})
}

// piece is a range of a file, and its place in another.
type piece struct {
	file string
	layout.Extent
	to int64
}

// assemble makes a sparse file out of pieces.
func assemble(t *testing.T, size int64, pieces ...piece) string {
	volume := judge.Create(t, "volume")
	must(t, volume.Truncate(size))
	for _, p := range pieces {
		source, err := os.Open(p.file)
		must(t, err)
		whole, err := sparse.Scan(source, 4096)
		must(t, err)
		inside := sparse.Map{Size: whole.Size}
		for _, r := range whole.Ranges {
			if from, to := max(r.Offset, p.Offset), min(r.End(), p.End()); from < to {
				inside.Ranges = append(inside.Ranges, sparse.Range{Offset: from, Length: to - from})
			}
		}
		must(t, inside.Each(t.Context(), source, mib, nil, func(offset int64, data []byte) error {
			_, err := volume.WriteAt(data, offset-p.Offset+p.to)
			return err
		}))
		source.Close()
	}
	return volume.Name()
}

// eachData visits the blocks of a file that are not all zeros.
func eachData(t testing.TB, name string, visit func(offset int64, data []byte)) {
	source, err := os.Open(name)
	must(t, err)
	defer source.Close()
	ranges, err := sparse.Scan(source, 4096)
	must(t, err)
	must(t, ranges.Each(t.Context(), source, 4096, nil, func(offset int64, data []byte) error {
		if !sparse.IsZero(data) {
			visit(offset, data)
		}
		return nil
	}))
}

// locate returns the filesystem that holds a path, and the path inside it.
func (im *image) locate(name string) (*layout.Filesystem, string) {
	fs := im.Layout.Holding(name)
	return fs, filepath.Join("/", strings.TrimPrefix(name, fs.MountPoint))
}

// ask runs a debugfs command on a path of the image.
func (im *image) ask(command, name string, more ...string) string {
	im.t.Helper()
	fs, inside := im.locate(name)
	request := fmt.Sprintf(`%s "%s" %s`, command, strings.ReplaceAll(inside, `"`, `""`), strings.Join(more, " "))
	return output(im.t, "debugfs", "-R", request, im.volumes[fs.Name])
}

func (im *image) wantContent(files ...file) {
	im.t.Helper()
	for _, f := range files {
		var got string
		switch fs, inside := im.locate(f.Path); fs.Type {
		case layout.VFAT:
			got = output(im.t, "mcopy", "-i", im.volumes[fs.Name], "::"+inside, "-")
		case layout.XFS, layout.Btrfs:
			got = output(im.t, "grub-fstest", im.volumes[fs.Name], "cat", inside)
		default:
			got = im.ask("cat", f.Path)
		}
		if got != f.content {
			im.t.Errorf("%q holds %.40q, want %.40q", f.Path, got, f.content)
		}
	}
}
