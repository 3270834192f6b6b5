package assemble

import (
	"context"
	"fmt"
	"os"

	"github.com/ingot/ingot/formats/internal/volume/partition"
	"github.com/ingot/ingot/internal/read/imagefs"
)

// copyOriginal starts a disk from the one that its layout describes.
func copyOriginal(ctx context.Context, to partition.Disk, scratchDir string) error {
	original := to.Layout.Original
	image, err := imagefs.Open(original.Path, imagefs.Options{ScratchDir: scratchDir})
	if err != nil {
		return err
	}
	defer image.Close()
	info, err := os.Stat(original.Path)
	if err != nil || !info.ModTime().Equal(original.ModTime) || image.Disk == nil || image.Disk.Bytes.Size() != original.Size {
		return fmt.Errorf("%s has changed since the build began; build again", original.Path)
	}
	return to.CopyOriginal(ctx, image.Disk.Bytes)
}
