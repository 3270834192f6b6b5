package imagefs

import (
	_ "crypto/sha256" // go-digest links no hash itself
	_ "crypto/sha512"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

const (
	dockerManifest   = "manifest.json"
	maxManifestSize  = 4 << 20
	maxNestedIndexes = 3
	maxLayers        = 1000
)

// blob is a file of a container image. Docker's older archives give no digest.
type blob struct {
	name   string
	digest digest.Digest
}

func blobOf(d oci.Descriptor) (blob, error) {
	if err := d.Digest.Validate(); err != nil {
		return blob{}, fmt.Errorf("the digest %q: %w", d.Digest, err)
	}
	return blob{path.Join(oci.ImageBlobsDir, d.Digest.Algorithm().String(), d.Digest.Encoded()), d.Digest}, nil
}

func has(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}

func isContainer(files fs.FS) bool {
	return has(files, oci.ImageLayoutFile) || has(files, dockerManifest) && !has(files, "etc")
}

func (img *Image) openLayout() error {
	root, err := os.OpenRoot(img.Path)
	if err != nil {
		return err
	}
	img.closers = append(img.closers, root)
	if !has(root.FS(), oci.ImageLayoutFile) {
		return errors.New("it is a directory, and not an OCI layout; name the image's file, such as image.qcow2")
	}
	return img.readContainer(root.FS())
}

func (img *Image) readContainer(files fs.FS) error {
	list := img.dockerLayers
	if has(files, oci.ImageLayoutFile) {
		list = img.ociLayers
	}
	layers, err := list(files)
	if err != nil {
		return err
	}
	if len(layers) > maxLayers {
		return fmt.Errorf("it has more than %d layers", maxLayers)
	}
	merged := newArchive(&img.spool)
	for _, layer := range layers {
		merged.layer++
		content, err := img.openBlob(files, layer)
		if err == nil {
			content, err = img.spool.expand(content)
		}
		if err == nil {
			err = merged.read(content)
		}
		if err != nil {
			return fmt.Errorf("layer %d: %w", merged.layer, err)
		}
	}
	img.Mounts, img.IsContainer = merged.mounts(), true
	return nil
}

func (img *Image) ociLayers(files fs.FS) (layers []blob, err error) {
	next := blob{name: oci.ImageIndexFile}
	for range maxNestedIndexes + 1 {
		var either struct{ Manifests, Layers []oci.Descriptor }
		if err := img.readJSON(files, next, &either); err != nil {
			return nil, err
		}
		if len(either.Manifests) == 0 && len(either.Layers) == 0 {
			return nil, fmt.Errorf("%s lists no image and no layer", next.name)
		}
		if len(either.Manifests) > 0 {
			if next, err = blobOf(img.choose(either.Manifests)); err != nil {
				return nil, err
			}
			continue
		}
		layers = make([]blob, len(either.Layers))
		for i, descriptor := range either.Layers {
			if layers[i], err = blobOf(descriptor); err != nil {
				return nil, err
			}
		}
		return layers, nil
	}
	return nil, fmt.Errorf("it has more than %d nested indexes", maxNestedIndexes)
}

// choose takes the image for the host's architecture, or else the first.
func (img *Image) choose(images []oci.Descriptor) oci.Descriptor {
	i := slices.IndexFunc(images, func(d oci.Descriptor) bool { return d.Platform != nil && d.Platform.Architecture == runtime.GOARCH })
	if i < 0 {
		img.warnOfOthers(len(images))
	}
	return images[max(i, 0)]
}

func (img *Image) warnOfOthers(count int) {
	if count > 1 {
		img.options.warnf("only the first of its %d images is read; copy another out with skopeo", count)
	}
}

func (img *Image) dockerLayers(files fs.FS) (layers []blob, err error) {
	var images []struct{ Layers []string }
	if err := img.readJSON(files, blob{name: dockerManifest}, &images); err != nil {
		return nil, err
	}
	if len(images) == 0 {
		return nil, errors.New(dockerManifest + " lists no image")
	}
	img.warnOfOthers(len(images))
	for _, name := range images[0].Layers {
		layers = append(layers, blob{name: path.Clean(name)})
	}
	return layers, nil
}

func (img *Image) readJSON(files fs.FS, b blob, into any) error {
	content, err := img.openBlob(files, b)
	if err != nil {
		return err
	}
	if err := json.NewDecoder(io.LimitReader(content, maxManifestSize)).Decode(into); err != nil {
		return fmt.Errorf("%s is damaged, or larger than 4 MiB: %w", b.name, err)
	}
	return nil
}

func (img *Image) openBlob(files fs.FS, b blob) (*io.SectionReader, error) {
	info, err := fs.Stat(files, b.name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", b.name)
	}
	file, err := files.Open(b.name)
	if err != nil {
		return nil, err
	}
	img.closers = append(img.closers, file)
	if b.digest != "" {
		if got, err := b.digest.Algorithm().FromReader(file); err != nil {
			return nil, err
		} else if got != b.digest {
			return nil, fmt.Errorf("%s is damaged: its digest is %s", b.name, got)
		}
	}
	return io.NewSectionReader(file.(io.ReaderAt), 0, info.Size()), nil
}
