// Package ociimage makes a tree into a container image of one layer, as
// docker import does, and hands it to an archive, a registry or an engine.
//
// It drives the destinations of containers/image itself: that library's copy
// package would need gpgme or a build tag.
package ociimage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/containers/image/v5/manifest"
	"github.com/containers/image/v5/pkg/blobinfocache/none"
	"github.com/containers/image/v5/types"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/formats/internal/file/tarball"
	"github.com/ingot/ingot/formats/tree"
)

// Flavour is a family of media types and its archive layout.
type Flavour int

// The flavours of image.
const (
	Docker Flavour = iota
	OCI
)

// Image is what an image has besides its files.
type Image struct {
	Flavour  Flavour
	Platform v1.Platform
	Created  time.Time
	// WorkDir holds scratch files.
	WorkDir string
}

// blob is content and its description.
type blob struct {
	v1.Descriptor
	content io.ReaderAt
}

// packed is an image whose layer waits in a scratch folder.
type packed struct {
	scratch       string
	layerFile     *os.File
	layer, config blob
	manifest      []byte
}

func (p *packed) remove() {
	p.layerFile.Close()
	os.RemoveAll(p.scratch)
}

func (i Image) pack(ctx context.Context, t *tree.Tree, compress bool, progress func(done, total int64)) (*packed, error) {
	scratch, err := os.MkdirTemp(i.WorkDir, "container-")
	if err != nil {
		return nil, err
	}
	p := &packed{scratch: scratch}
	diffID, err := p.writeLayer(ctx, t, compress, progress)
	if err == nil {
		err = p.describe(i, diffID)
	}
	if err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

func (p *packed) writeLayer(ctx context.Context, t *tree.Tree, compress bool, progress func(done, total int64)) (diffID digest.Digest, err error) {
	if p.layerFile, err = os.Create(filepath.Join(p.scratch, "layer")); err != nil {
		return "", err
	}
	plain := digest.Canonical.Digester()
	write := func(w io.Writer) error {
		return tarball.Write(ctx, io.MultiWriter(w, plain.Hash()), t, tarball.Options{BareNames: true, XattrsOnly: true, Progress: progress})
	}
	stored := plain
	if compress {
		stored = digest.Canonical.Digester()
		err = tarball.Gzip(io.MultiWriter(p.layerFile, stored.Hash()), write)
	} else {
		err = write(p.layerFile)
	}
	if err != nil {
		return "", err
	}
	size, err := p.layerFile.Seek(0, io.SeekCurrent)
	p.layer = blob{v1.Descriptor{MediaType: v1.MediaTypeImageLayerGzip, Digest: stored.Digest(), Size: size}, p.layerFile}
	return plain.Digest(), err
}

func (p *packed) describe(i Image, diffID digest.Digest) error {
	created := i.Created.UTC().Truncate(time.Second)
	config, err := json.Marshal(v1.Image{
		Created:  &created,
		Platform: i.Platform,
		RootFS:   v1.RootFS{Type: "layers", DiffIDs: []digest.Digest{diffID}},
		History:  []v1.History{{Created: &created, CreatedBy: "disk-image-create"}},
	})
	if err != nil {
		return err
	}
	p.config = blob{v1.Descriptor{MediaType: v1.MediaTypeImageConfig, Digest: digest.FromBytes(config), Size: int64(len(config))}, bytes.NewReader(config)}
	if i.Flavour == OCI {
		p.manifest, err = manifest.OCI1FromComponents(p.config.Descriptor, []v1.Descriptor{p.layer.Descriptor}).Serialize()
		return err
	}
	p.manifest, err = manifest.Schema2FromComponents(
		p.config.schema2(manifest.DockerV2Schema2ConfigMediaType),
		[]manifest.Schema2Descriptor{p.layer.schema2(manifest.DockerV2Schema2LayerMediaType)}).Serialize()
	return err
}

func (b blob) schema2(mediaType string) manifest.Schema2Descriptor {
	return manifest.Schema2Descriptor{MediaType: mediaType, Digest: b.Digest, Size: b.Size}
}

// putBlobs sends all but the manifest. moved is called whenever data moves.
func (p *packed) putBlobs(ctx context.Context, destination types.ImageDestination, moved func()) error {
	for _, b := range []blob{p.layer, p.config} {
		content := watchedReader{ctx, io.NewSectionReader(b.content, 0, b.Size), moved}
		info := types.BlobInfo{Digest: b.Digest, Size: b.Size}
		if _, err := destination.PutBlob(ctx, content, info, none.NoCache, b.Digest == p.config.Digest); err != nil {
			return err
		}
	}
	return nil
}

// commit makes the image visible under its name.
func (p *packed) commit(ctx context.Context, destination types.ImageDestination) error {
	if err := destination.PutManifest(ctx, p.manifest, nil); err != nil {
		return fmt.Errorf("store the manifest: %w", err)
	}
	return destination.Commit(ctx, nil)
}

// watchedReader adds the cancelling that local destinations lack.
type watchedReader struct {
	ctx    context.Context
	reader io.Reader
	moved  func()
}

func (r watchedReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	r.moved()
	return r.reader.Read(buffer)
}
