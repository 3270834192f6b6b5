package container

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/containers/image/v5/pkg/blobinfocache/none"
	"github.com/containers/image/v5/types"
	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/fetch/ociregistry"
	"github.com/ingot/ingot/internal/fetch/retry"
)

// cacheFolder holds blobs/ALGORITHM/HEX, and under tags/ the manifest that
// each tag last named.
const cacheFolder = "containers-v1"

// source fills a store from a registry or a local image.
type source struct {
	name
	req   Request
	store string

	mu     sync.Mutex
	opened types.ImageSource
}

func newSource(req Request) (*source, error) {
	n, err := parseName(strings.TrimSpace(req.Image))
	if err != nil {
		return nil, err
	}
	s := &source{name: n, req: req, store: filepath.Join(req.CacheDir, cacheFolder)}
	if s.registry == nil {
		s.req.Offline = false
		s.store, err = os.MkdirTemp(req.ScratchDir, "container-")
	}
	return s, err
}

func (s *source) close() {
	if s.opened != nil {
		s.opened.Close()
	}
	if s.registry == nil {
		os.RemoveAll(s.store)
	}
}

// open connects on first use, so a cached image named by digest needs no network.
func (s *source) open(ctx context.Context) (_ types.ImageSource, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened != nil {
		return s.opened, nil
	}
	sys := &types.SystemContext{BigFilesTemporaryDir: s.store}
	if s.registry != nil {
		sys = ociregistry.Settings(s.registry)
	}
	opened, err := s.ref.NewImageSource(ctx, sys)
	if err == nil {
		s.opened = opened
	}
	return s.opened, err
}

// fetch keeps what read returns at dest.
func (s *source) fetch(ctx context.Context, req download.Request, read func(context.Context, types.ImageSource) (io.ReadCloser, int64, error)) error {
	req.Offline, req.Policy = s.req.Offline, s.req.Policy
	if s.registry == nil {
		// Opening a large archive takes long, and no failure here is passing.
		req.Policy = retry.Policy{Attempts: 1, Stall: 24 * time.Hour}
	}
	req.Open = func(ctx context.Context) (r io.ReadCloser, size int64, err error) {
		opened, err := s.open(ctx)
		if err == nil {
			r, size, err = read(ctx, opened)
		}
		return r, size, ociregistry.Classify(err)
	}
	_, err := download.Fetch(ctx, req)
	return err
}

func (s *source) blobPath(id digest.Digest) (string, error) {
	if err := id.Validate(); err != nil {
		return "", fmt.Errorf("digest %q: %w", id, err)
	}
	return filepath.Join(s.store, "blobs", id.Algorithm().String(), id.Encoded()), nil
}

// namedDigest returns the digest that the name stands for today.
func (s *source) namedDigest(ctx context.Context) (digest.Digest, error) {
	if s.pinned != "" {
		return s.pinned, nil
	}
	place := filepath.Join(s.store, "tags", digest.FromString(s.ref.StringWithinTransport()).Encoded())
	var data []byte
	err := s.fetch(ctx, download.Request{URL: "manifest", Dest: place}, func(ctx context.Context, src types.ImageSource) (_ io.ReadCloser, _ int64, err error) {
		data, _, err = src.GetManifest(ctx, nil)
		return io.NopCloser(bytes.NewReader(data)), 0, err
	})
	if err == nil && s.req.Offline {
		data, err = os.ReadFile(place)
	}
	return digest.FromBytes(data), err
}

// manifest returns the path of a verified manifest or index.
func (s *source) manifest(ctx context.Context, id digest.Digest) (string, error) {
	place, err := s.blobPath(id)
	if err != nil {
		return "", err
	}
	req := download.Request{URL: "manifest " + id.String(), Dest: place, Digest: id.String()}
	return place, s.fetch(ctx, req, func(ctx context.Context, src types.ImageSource) (io.ReadCloser, int64, error) {
		data, _, err := src.GetManifest(ctx, nil) // read when the source was opened
		if err == nil && id.Algorithm().FromBytes(data) != id && src.Reference().Transport().Name() != "docker-archive" {
			data, _, err = src.GetManifest(ctx, &id)
		}
		return io.NopCloser(bytes.NewReader(data)), 0, err
	})
}

// blob returns the path of a verified layer, or with no label a configuration.
func (s *source) blob(ctx context.Context, d v1.Descriptor, label string) (string, error) {
	place, err := s.blobPath(d.Digest)
	if err != nil {
		return "", err
	}
	req := download.Request{URL: cmp.Or(label, "configuration"), Dest: place, Digest: d.Digest.String()}
	if s.req.Progress != nil && label != "" {
		req.Progress = s.req.Progress(label)
	}
	return place, s.fetch(ctx, req, func(ctx context.Context, src types.ImageSource) (io.ReadCloser, int64, error) {
		r, size, err := src.GetBlob(ctx, types.BlobInfo{Digest: d.Digest, Size: d.Size, MediaType: d.MediaType}, none.NoCache)
		if err != nil {
			return nil, 0, err
		}
		// A source may not fill the disk with more than the manifest promised.
		return struct {
			io.Reader
			io.Closer
		}{io.LimitReader(r, d.Size), r}, size, nil
	})
}

// explain names the image, and the fix where one is known.
func (s *source) explain(err error) error {
	var hint string
	if s.registry != nil {
		hint = ociregistry.Hint(err, s.registry)
	} else if s.pinned != "" && errors.Is(err, fs.ErrNotExist) {
		hint = "; check the path and the digest"
	}
	return fmt.Errorf("container image %s: %w%s", s.req.Image, err, hint)
}
