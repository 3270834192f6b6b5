package cloudimage

import (
	"archive/tar"
	"io"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/read/unpack"
	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

type countingSink struct{ bytes int64 }

func (s *countingSink) Add(h *tar.Header, content io.Reader) error {
	if h.Typeflag != tar.TypeReg {
		return nil
	}
	n, err := io.Copy(io.Discard, content)
	s.bytes += n
	return err
}

// BenchmarkFormats reads and extracts images of the Go toolchain's own source.
func BenchmarkFormats(b *testing.B) {
	source := strings.TrimSpace(kit.Shell(b, `go env GOROOT`)) + "/src/cmd"
	for _, format := range []struct{ name, script string }{
		{"ext4.qcow2", `mke2fs -q -t ext4 -d "$1" raw 200M; ` + toQcow2},
		{"btrfs.qcow2", `truncate -s 400M raw; mkfs.btrfs -q --rootdir "$1" raw; ` + toQcow2},
		{"squashfs-xz", `mksquashfs "$1" image -quiet -comp xz`},
		{"tar.gz", `tar -C "$1" -czf image .`},
	} {
		b.Run(format.name, func(b *testing.B) {
			image := makeImage(b, source, format.script)
			var counted countingSink
			kit.Must(b, Read(image, &counted, Options{}))
			b.Run("read", func(b *testing.B) {
				b.SetBytes(counted.bytes)
				for b.Loop() {
					kit.Must(b, Read(image, &countingSink{}, Options{}))
				}
			})
			b.Run("extract", func(b *testing.B) {
				b.SetBytes(counted.bytes)
				for b.Loop() {
					w, err := unpack.NewWriter(b.TempDir(), unpack.Options{RootOwned: true})
					kit.Must(b, err)
					kit.Must(b, Read(image, w, Options{}))
					kit.Must(b, w.Close())
				}
			})
		})
	}
}
