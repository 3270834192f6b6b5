// Package qcow2 writes a raw disk as a QEMU copy-on-write image.
//
// All cores compress at once. Holes are never read and clusters of zeros are not
// stored: the bytes written depend on the disk's content and the options alone.
package qcow2

import (
	"context"
	"io"
	"os"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/internal/file/qcow"
)

// Write converts disk into the empty file out. A disk whose size is not a
// multiple of 512 bytes is padded with zeros.
func Write(ctx context.Context, out io.WriterAt, disk *os.File, options Options) error {
	extents, err := extent.FromRaw(disk)
	if err != nil {
		return err
	}
	_, err = qcow.Write(ctx, out, extents, options.internal())
	return err
}
