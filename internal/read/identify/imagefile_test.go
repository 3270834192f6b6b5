package identify

import (
	"bytes"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"testing"
)

func makeFile(t *testing.T, script string) *File {
	t.Helper()
	t.Chdir(t.TempDir())
	if output, err := exec.Command("bash", "-ec", "PATH=$PATH:/usr/sbin:/sbin; "+script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	f, err := Open("f")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func TestFormatsOfOtherTools(t *testing.T) {
	for script, want := range map[string]Format{
		"truncate -s 1M f":                               Raw,
		"printf x >f":                                    Raw,
		"qemu-img create -f qcow2 f 1M":                  QCOW2,
		"qemu-img create -f vpc f 1M":                    VHD,
		"qemu-img create -f vpc -o subformat=fixed f 1M": VHD,
		"qemu-img create -f vhdx f 1M":                   VHDX,
		"qemu-img create -f vmdk f 1M":                   VMDK,
		"qemu-img create -f vdi f 1M":                    VDI,
		"touch a; tar cf f a":                            Archive,
		"touch a; tar czf f a":                           Archive,
		"touch a; echo a | cpio -oH newc >f":             Ramdisk,
		"touch a; echo a | cpio -oH newc | xz >f":        Ramdisk,
		"qemu-img create -f qcow2 a 1M; gzip <a >f":      Compressed,
	} {
		if got := makeFile(t, script).Format; got != want {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestProbe(t *testing.T) {
	const (
		table = `truncate -s 16M f; printf 'label: gpt\nstart=2048, size=4096\nstart=6144\n' | sfdisk -q f; `
		root  = `mkdir -p r/bin; cp /bin/true r/bin/sh; mke2fs -q -F -t ext4 -d r `
		esp   = `mkfs.vfat -C esp 2048; mmd -i esp efi efi/boot; touch bootaa64.efi; mcopy -i esp bootaa64.efi ::efi/boot; dd if=esp of=f bs=1M seek=1 conv=notrunc; `
	)
	put := func(text, offset string) string {
		return "printf '" + text + "' | dd of=f bs=1 conv=notrunc seek=" + offset + "; "
	}
	for name, c := range map[string]struct {
		script                  string
		bios, uefi, partitioned bool
		start                   int64
	}{
		"partition image": {root + "f 4M", false, false, false, 0},
		"BIOS":            {table + put(`\xeb`, "0") + root + "-E offset=3145728 f 4M", true, false, true, 3 << 20},
		"UEFI in qcow2":   {table + esp + root + "-E offset=3145728 f 4M; qemu-img convert -c -O qcow2 f g; mv g f", false, true, true, 3 << 20},
		"LVM":             {table + put("LABELONE", "3146240") + root + "-E offset=8388608 f 4M", false, false, true, 8 << 20},
	} {
		p, err := makeFile(t, c.script).Probe()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if p.BIOS != c.bios || p.UEFI != c.uefi || p.Partitioned != c.partitioned || len(p.Volumes) != 1 || p.Volumes[0].Start != c.start {
			t.Errorf("%s: got %+v", name, p)
		}
		if want := map[bool]string{true: "arm64", false: runtime.GOARCH}[c.uefi]; p.Architecture != want {
			t.Errorf("%s: the architecture is %q, want %s", name, p.Architecture, want)
		}
	}
}

func FuzzProbe(f *testing.F) {
	for _, magic := range magics {
		if magic.offset < sectorSize*2 {
			f.Add(slices.Concat(make([]byte, magic.offset), []byte(magic.text), make([]byte, sectorSize)))
		}
	}
	// An MBR with one partition, which holds the label of LVM.
	disk := make([]byte, 4*sectorSize)
	copy(disk[446:], "\x80\x00\x00\x00\x8e\x00\x00\x00\x01\x00\x00\x00\x03")
	copy(disk[510:], "\x55\xaa")
	copy(disk[2*sectorSize:], "LABELONE")
	f.Add(disk)
	f.Fuzz(func(t *testing.T, content []byte) {
		file := &File{SectionReader: io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))}
		file.Format = file.detect()
		if _, err := file.Probe(); err == nil && file.Format != Raw && file.Format != QCOW2 {
			t.Errorf("a file of format %s was read as a disk", file.Format)
		}
	})
}
