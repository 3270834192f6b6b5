package output_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/testkit/judge"
)

func TestQemuReadsEveryDiskFormat(t *testing.T) {
	disk := sampleDisk(t, 1)
	types := []string{"raw", "vmdk", "qcow2", "vhd", "vdi", "vpc", "vhdx", "qed", "qcow", "parallels"}
	paths, report := build(t, output.Options{Name: filepath.Join(awkwardFolder(t), `-a: "b"`), Types: types}, disk)
	for i, name := range types {
		judge.SameDisk(t, disk, strings.NewReplacer("vhdx", "vhdx", "vhd", "vpc").Replace(name), paths[i])
		wantText(t, strings.Join(report.finished, "\n"), `Writing -a: "b".`+name+" ")
	}
	if !bytes.Contains(judge.Read(t, paths[1]), []byte(`SPARSE "-a: _b_.vmdk"`)) {
		t.Error("the VMDK does not hold its name")
	}
	if !strings.Contains(judge.Run(t, "qemu-img", "check", "--output=json", paths[2]), "compressed-clusters") {
		t.Error("an earlier type turned compression off")
	}
}

func TestQcow2Options(t *testing.T) {
	disk := sampleDisk(t, 1)
	for _, c := range []struct {
		options                string
		uncompressed, fallback bool
		want                   string
	}{
		{options: "compat=0.10", want: "compat: 0.10"},
		{options: "compression_type=zstd", want: "compression type: zstd"},
		{options: "cluster_size=1M,cluster_size=4k", uncompressed: true, want: "cluster_size: 4096"},
		{options: "lazy_refcounts=on,cluster_size=4k", fallback: true, want: "lazy refcounts: true"},
		{options: "preallocation=metadata,compat=0.10", uncompressed: true, fallback: true, want: "compat: 0.10"},
	} {
		paths, report := build(t, output.Options{QemuImgOptions: c.options, Uncompressed: c.uncompressed}, disk)
		judge.SameDisk(t, disk, "qcow2", paths[0])
		wantText(t, judge.Run(t, "qemu-img", "info", paths[0]), c.want)
		compressed := strings.Contains(judge.Run(t, "qemu-img", "check", "--output=json", paths[0]), "compressed-clusters")
		if compressed == c.uncompressed || (len(report.lines) == 1) != c.fallback {
			t.Errorf("%s: compressed %t, log %q", c.options, compressed, report.lines)
		}
	}
}

func TestEachFormatTakesItsOwnOptions(t *testing.T) {
	paths, report := build(t, output.Options{Types: []string{"qcow2", "vmdk", "raw"}, QemuImgOptions: "compat=0.10,subformat=streamOptimized"}, sampleDisk(t, 1))
	wantText(t, judge.Run(t, "qemu-img", "info", paths[0]), "compat: 0.10")
	wantText(t, judge.Run(t, "qemu-img", "info", paths[1]), "create type: streamOptimized")
	if len(report.lines) > 0 {
		t.Errorf("an option of vmdk took qcow2 from our writer: %q", report.lines)
	}
}

func TestRawIsSparseEvenIfTheDiskIsNot(t *testing.T) {
	content := make([]byte, 4<<20+5)
	content[70000], content[len(content)-1] = 1, 2
	disk := filepath.Join(t.TempDir(), "disk")
	judge.Must(t, os.WriteFile(disk, content, 0o600))
	paths, _ := build(t, output.Options{Types: []string{"raw"}}, disk)
	var stat syscall.Stat_t
	judge.Must(t, syscall.Stat(paths[0], &stat))
	if !bytes.Equal(judge.Read(t, paths[0]), content) || stat.Blocks*512 > 1<<20 {
		t.Errorf("the copy differs, or is not sparse at %d sectors", stat.Blocks)
	}
}
