// Package stepregistry keeps the results of build steps in an OCI registry.
//
// Each key is a tag. Its manifest has one layer for each result under that key:
// the step file, compressed, with the step's record as an annotation, so that a
// build downloads only a result that it can use.
package stepregistry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/containers/image/v5/docker"
	"github.com/containers/image/v5/docker/reference"
	"github.com/containers/image/v5/types"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/fetch/ociregistry"
	"github.com/ingot/ingot/internal/fetch/retry"
	"github.com/ingot/ingot/internal/store/stepstore"
)

const (
	layerType        = "application/vnd.ingot.step.v1+zstd"
	configType       = "application/vnd.ingot.step.config.v1+json"
	recordAnnotation = "ingot.step.record"
)

// Repository is the place for steps in one registry.
type Repository struct {
	name reference.Named

	mu            sync.Mutex
	asked, listed bool
	tags          []string
}

// Parse reads HOST/REPOSITORY, with or without docker:// before it.
func Parse(text string) (*Repository, error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "docker://")
	if strings.Contains(text, "@") {
		// The text is not repeated, since it may hold a password.
		return nil, errors.New("a repository takes neither a digest nor a password; use HOST/REPOSITORY, and docker login for credentials")
	}
	name, err := reference.ParseNormalizedNamed(text)
	if err != nil || !ociregistry.NamesHost(text) || !reference.IsNameOnly(name) {
		return nil, fmt.Errorf("%q is not HOST/REPOSITORY, in lower case and without a tag, such as registry.example.com/team/cache", text)
	}
	return &Repository{name: name}, nil
}

func (r *Repository) String() string { return r.name.String() }

func tagOf(key string) string { return fmt.Sprintf("v%d-%s", stepstore.Format, key) }

func (r *Repository) reference(key string) (types.ImageReference, error) {
	tagged, err := reference.WithTag(r.name, tagOf(key))
	if err != nil {
		return nil, err
	}
	return docker.NewReference(tagged)
}

// silence is what a registry that does not answer costs a build.
const silence = 8 * time.Second

func (r *Repository) exchange(ctx context.Context, silence time.Duration, exchange ociregistry.Exchange) error {
	if err := ociregistry.RetryWithin(ctx, silence, exchange); err != nil {
		return fmt.Errorf("%w%s", err, ociregistry.Hint(err, r.name))
	}
	return nil
}

// mayHave asks the registry once for all keys, which spares a request for each
// miss. One that does not list its tags may have any key.
func (r *Repository) mayHave(ctx context.Context, ref types.ImageReference, key string) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.asked {
		tags, err := docker.GetRepositoryTags(ctx, ociregistry.OwnSettings(r.name), ref)
		if err != nil && (ctx.Err() != nil || retry.MayPass(ociregistry.Classify(err))) {
			return false, err
		}
		r.asked, r.listed, r.tags = true, err == nil, tags
	}
	return !r.listed || slices.Contains(r.tags, tagOf(key)), nil
}

// isMissing goes by the text, since registries differ in their codes.
func isMissing(err error) bool { return missing.MatchString(err.Error()) }

var missing = regexp.MustCompile(`(?i)(name|manifest) unknown|not (found|known)|does not exist|(status|code):? 404\b`)

// result is one layer of a key's manifest.
type result struct {
	layer  v1.Descriptor
	record stepstore.Record
}

// withResults calls use with a key's results, the newest first, if there are any.
func (r *Repository) withResults(ctx context.Context, key string, use func(types.ImageSource, []result) error) error {
	ref, err := r.reference(key)
	if err != nil {
		return err
	}
	if found, err := r.mayHave(ctx, ref, key); !found {
		return err
	}
	source, err := ref.NewImageSource(ctx, ociregistry.OwnSettings(r.name))
	if err != nil {
		if isMissing(err) {
			return nil
		}
		return err
	}
	defer source.Close()
	text, _, err := source.GetManifest(ctx, nil)
	if err != nil {
		return err
	}
	// What cannot be read counts as missing, and the next push replaces it.
	var manifest v1.Manifest
	_ = json.Unmarshal(text, &manifest)
	var results []result
	for _, layer := range manifest.Layers {
		found := result{layer: layer}
		err := json.Unmarshal([]byte(layer.Annotations[recordAnnotation]), &found.record)
		if err == nil && layer.MediaType == layerType && layer.Digest.Validate() == nil && found.record.Key == key {
			results = append(results, found)
		}
	}
	return use(source, results)
}

// reading reports progress to the watchdog of an exchange.
type reading struct {
	read  func([]byte) (int, error)
	moved func()
}

func (r reading) Read(p []byte) (int, error) {
	r.moved()
	return r.read(p)
}
