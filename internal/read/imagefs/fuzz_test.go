package imagefs

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
	"testing"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

// Images are too large to be fuzz inputs, and mostly unread. An input is
// instead a list of changes to the words that reading a sound image touches.
const wordSize = 16

// patched is an image with changes laid over it.
type patched struct {
	image   io.ReaderAt
	changes map[int64]byte

	mu      sync.Mutex
	touched map[int64]bool // if set, gains the words read that are not all zero
}

func (p *patched) ReadAt(b []byte, offset int64) (int, error) {
	n, err := p.image.ReadAt(b, offset)
	for at, value := range p.changes {
		if at >= offset && at-offset < int64(n) {
			b[at-offset] = value
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := 0; p.touched != nil && i+wordSize <= n; i += wordSize {
		if bytes.Count(b[i:i+wordSize], []byte{0}) < wordSize {
			p.touched[offset+int64(i)] = true
		}
	}
	return n, err
}

// checkedSink reads the start of each file and checks its name.
type checkedSink struct{ t testing.TB }

func (s checkedSink) Add(h *tar.Header, content io.Reader) error {
	if !path.IsAbs(h.Name) || path.Clean(h.Name) != h.Name {
		s.t.Errorf("name %q", h.Name)
	}
	if content == nil {
		return nil
	}
	_, err := io.Copy(io.Discard, io.LimitReader(content, 256<<10))
	return err
}

// explore reads an image both ways: as a stream, and by names.
func explore(t testing.TB, file *io.SectionReader) error {
	img := newImage("image", Options{})
	defer img.Close()
	if err := img.read(file); err != nil {
		return err
	}
	return errors.Join(img.Walk(checkedSink{t}), fs.WalkDir(img, ".", func(_ string, _ fs.DirEntry, err error) error { return err }))
}

func fuzzImage(f *testing.F, script string) {
	source := f.TempDir()
	kit.Shell(f, `cd "$1"; mkdir etc d; echo '/dev/sda1 / auto defaults' >etc/fstab; printf '%09000d' 1 >a; ln a b; ln -s a c
		for i in {1..12}; do touch d/a-longer-name-$i; done; setfacl -m u:$(id -u):r a`, source)
	fuzzFile(f, makeImage(f, source, script))
}

func fuzzFile(f *testing.F, image string) {
	file, err := os.Open(image)
	kit.Must(f, err)
	f.Cleanup(func() { file.Close() })
	size, err := file.Seek(0, io.SeekEnd)
	kit.Must(f, err)
	sound := &patched{image: file, touched: map[int64]bool{}}
	kit.Must(f, explore(f, io.NewSectionReader(sound, 0, size)))
	words := slices.Sorted(maps.Keys(sound.touched))
	for n := range 20 {
		f.Add([]byte(kit.Noise(4 + n)))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		damaged := &patched{image: file, changes: map[int64]byte{}}
		for ; len(input) >= 4; input = input[4:] {
			word := words[int(binary.LittleEndian.Uint16(input))%len(words)]
			damaged.changes[word+int64(input[2]%wordSize)] = input[3]
		}
		// An error is fine. A panic, a hang or a bad name is not.
		_ = explore(t, io.NewSectionReader(damaged, 0, size))
	})
}

func FuzzExt4(f *testing.F) { fuzzImage(f, `mke2fs -q -t ext4 -O inline_data -d "$1" image 2M`) }
func FuzzExt2(f *testing.F) { fuzzImage(f, `mke2fs -q -t ext2 -d "$1" image 2M`) }
func FuzzBtrfs(f *testing.F) {
	fuzzImage(f, `truncate -s 120M image; mkfs.btrfs -q --rootdir "$1" image`)
}
func FuzzSquashfs(f *testing.F) {
	fuzzImage(f, `mksquashfs "$1" image -quiet -noI -noX -b 4k -comp lzo`)
}
func FuzzQcow2(f *testing.F) {
	fuzzImage(f, `mksquashfs "$1" raw -quiet; qemu-img convert -c -O qcow2 -o cluster_size=512 raw image`)
}

// The variables let mkfs.xfs make a filesystem with a small log.
func FuzzXFS(f *testing.F) {
	fuzzImage(f, `printf '%s\n' x '0 0' 'd--755 0 0' "a ---644 0 0 $1/a" 'l l--777 0 0 a' 'd d--755 0 0' a-longer-name-{1..30}' p--644 0 0' $ $ >proto
		truncate -s 20M image; TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 mkfs.xfs -q -p proto image`)
}

func fuzzTable(f *testing.F, table string) {
	fuzzImage(f, `truncate -s 6M image; printf '`+table+`' | sfdisk -q image
		mksquashfs "$1" root -quiet; mkfs.vfat -C esp 1024; mcopy -s -i esp "$1"/d "$1"/a ::
		dd if=root of=image bs=1M seek=1 conv=notrunc status=none; dd if=esp of=image bs=1M seek=3 conv=notrunc status=none`)
}

func FuzzGPTAndFAT(f *testing.F) { fuzzTable(f, `label: gpt\n1M,1M\n3M,1M,U\n`) }
func FuzzMBRAndFAT(f *testing.F) { fuzzTable(f, `1M,1M\n2M,,5\n3M,1M,ef\n`) }

func FuzzTar(f *testing.F) {
	fuzzImage(f, `truncate -s 1M "$1"/holes; tar -C "$1" -cSf image --xattrs .`)
}
func FuzzLVM(f *testing.F)    { fuzzFile(f, makeLVM(f, thinGroup)) }
func FuzzLayers(f *testing.F) { fuzzFile(f, makeDockerArchive(f)) }

// The metadata has a checksum, which a change to the image would not get past.
func FuzzLVMMetadata(f *testing.F) {
	disk, err := os.ReadFile(makeLVM(f, thinGroup))
	kit.Must(f, err)
	f.Add(thinGroup)
	f.Fuzz(func(t *testing.T, metadata string) {
		if len(metadata) < lvmAreaSize/2 {
			writeLVMHeader(t, disk, metadata)
			_ = explore(t, io.NewSectionReader(bytes.NewReader(disk), 0, int64(len(disk))))
		}
	})
}

func FuzzFstab(f *testing.F) {
	f.Add([]byte("# a\nLABEL=a\\040b /home/../x btrfs subvol=/home 0 0\r\n/dev/mapper/a-b / xfs\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, e := range parseFstab(data) {
			if !path.IsAbs(e.point) || path.Clean(e.point) != e.point {
				t.Errorf("mount point %q", e.point)
			}
		}
	})
}
