package ingottool

import (
	"context"
	"fmt"

	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/internal/read/imagefs"
	"github.com/ingot/ingot/internal/read/unpack"
)

// existingImage is what ingot customize changes. Unlike a cloud image it may
// be the archive of a container.
type existingImage struct{ cloudBase }

func findExistingImage() (baseSource, error) {
	path, err := required(plan.ExistingImageVariable)
	return existingImage{cloudBase{Location: path}}, err
}

func (e existingImage) unpack(_ context.Context, dir string) error {
	if err := noteBaseFile(e.Location, ""); err != nil {
		return err
	}
	fmt.Println("Unpacking", e.Location)
	image, err := imagefs.Open(e.Location, imagefs.Options{ScratchDir: scratchDir()})
	if err != nil {
		return err
	}
	defer image.Close()
	if !image.IsContainer {
		return extract(e.Location, dir)
	}
	w, err := unpack.NewWriter(dir, unpack.Options{})
	if err != nil {
		return err
	}
	if err := image.Walk(w); err != nil {
		return err
	}
	return w.Close()
}
