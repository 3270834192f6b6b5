package qcow2

import "github.com/ingot/ingot/formats/internal/file/qcow"

// Compression is a way to store clusters.
type Compression int

// The ways to store clusters.
const (
	Deflate Compression = iota // read by every QEMU
	Zstd                       // needs QEMU 5.1 and version 3
	None
)

// Options adjusts an image. The zero value is what qemu-img convert -c makes.
type Options struct {
	Compression Compression
	// Version is 2 (compat=0.10) or, by default, 3 (compat=1.1).
	Version int
	// ClusterSize is a power of two from 512 bytes to 2 MiB; by default 64 KiB.
	ClusterSize int64
	// Workers is the number of compressing goroutines; by default one a core.
	// It has no effect on the bytes written.
	Workers int
	// Progress, if set, is told how much of the disk's data is written.
	Progress func(done, total int64)
}

// Validate reports options that no image can have.
func (o Options) Validate() error { return o.internal().Validate() }

func (o Options) internal() qcow.Options {
	return qcow.Options{
		Compression: qcow.Compression(o.Compression), Version: o.Version, ClusterSize: o.ClusterSize, Workers: o.Workers, Progress: o.Progress,
	}
}
