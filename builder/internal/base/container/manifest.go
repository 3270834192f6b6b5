package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/host/arch"
)

const (
	maxIndexNesting = 4
	maxLayers       = 1000
	maxDocumentSize = 4 << 20 // what containers/image and registries allow
)

// document is a manifest or an index. Docker's and OCI's agree in these fields.
type document struct {
	SchemaVersion int             `json:"schemaVersion"`
	Manifests     []v1.Descriptor `json:"manifests"`
	Config        v1.Descriptor   `json:"config"`
	Layers        []v1.Descriptor `json:"layers"`
}

func (img *Image) resolve(ctx context.Context) error {
	src := img.source
	id, err := src.namedDigest(ctx)
	if err != nil {
		return err
	}
	for range maxIndexNesting {
		var doc document
		place, err := src.manifest(ctx, id)
		if err == nil {
			err = readJSON(place, &doc)
		}
		switch {
		case err != nil:
			return err
		case doc.SchemaVersion != 2:
			return fmt.Errorf("manifest schema %d is not supported; push the image again with a current tool", doc.SchemaVersion)
		case doc.Manifests == nil:
			img.Digest, img.layers = id.String(), doc.Layers
			return img.check(ctx, doc)
		}
		chosen, err := choose(doc.Manifests, src.req.Arch)
		if err != nil {
			return err
		}
		id = chosen.Digest
	}
	return fmt.Errorf("its indexes nest more than %d deep", maxIndexNesting)
}

func (img *Image) check(ctx context.Context, doc document) error {
	if len(doc.Layers) == 0 || len(doc.Layers) > maxLayers {
		return fmt.Errorf("it has %d layers; a base needs 1 to %d", len(doc.Layers), maxLayers)
	}
	for _, layer := range doc.Layers {
		if !strings.Contains(layer.MediaType, "tar") || strings.HasSuffix(layer.MediaType, "+encrypted") {
			return fmt.Errorf("a layer of type %q cannot be unpacked", layer.MediaType)
		}
	}
	var config v1.Platform
	place, err := img.source.blob(ctx, doc.Config, "")
	if err == nil {
		err = readJSON(place, &config)
	}
	if err == nil && !fits(config, img.source.req.Arch) {
		return missingPlatform(img.source.req.Arch, []string{describe(config)})
	}
	return err
}

func readJSON(place string, into any) error {
	if info, err := os.Stat(place); err == nil && info.Size() > maxDocumentSize {
		return errors.New("its manifest or configuration is larger than 4 MiB")
	}
	data, err := os.ReadFile(place)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("damaged manifest or configuration: %w", err)
	}
	return nil
}

// choose prefers the variant that every processor runs. An entry without a
// platform is a last resort, and its configuration is checked later.
func choose(entries []v1.Descriptor, architecture string) (v1.Descriptor, error) {
	var fitting, unlabelled []v1.Descriptor
	var offered []string
	for _, e := range entries {
		switch p := e.Platform; {
		case p == nil:
			unlabelled = append(unlabelled, e)
		case fits(*p, architecture) && slices.Contains([]string{"", "v1", "v8"}, p.Variant):
			return e, nil
		case fits(*p, architecture):
			fitting = append(fitting, e)
		case p.OS != "unknown": // attestations
			offered = append(offered, describe(*p))
		}
	}
	if fitting = append(fitting, unlabelled...); len(fitting) == 0 {
		return v1.Descriptor{}, missingPlatform(architecture, offered)
	}
	return fitting[0], nil
}

func fits(p v1.Platform, architecture string) bool {
	return p.OS == "linux" && ociArch(p.Architecture) == ociArch(architecture)
}

// ociArch also serves for what an index says, since some use the kernel's names.
func ociArch(name string) string { return arch.Of(name).OCI }

func describe(p v1.Platform) string { return path.Join(p.OS, p.Architecture, p.Variant) }

func missingPlatform(architecture string, offered []string) error {
	return fmt.Errorf("it has no linux/%s platform, only [%s]; choose another image, or another architecture with -a",
		ociArch(architecture), strings.Join(offered, ", "))
}
