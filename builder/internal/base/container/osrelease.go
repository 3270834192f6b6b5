package container

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/read/unpack"
)

const (
	ownOSRelease    = "/etc/os-release"
	vendorOSRelease = "/usr/lib/os-release"
	maxOSRelease    = 64 << 10
)

// OSRelease returns the image's os-release file, empty if it has none, without
// unpacking. The answer is cached, since finding it means reading every layer.
func (img *Image) OSRelease(ctx context.Context) ([]byte, error) {
	req := img.source.req
	place := filepath.Join(req.CacheDir, cacheFolder, "os-release", strings.ReplaceAll(img.Digest, ":", "-"))
	if content, err := os.ReadFile(place); err == nil {
		return content, nil
	}
	found := map[string][]byte{}
	err := img.eachLayer(ctx, func(layer io.Reader) error { return findOSRelease(layer, found) })
	if err != nil {
		return nil, err
	}
	content := found[ownOSRelease]
	if len(content) == 0 {
		content = found[vendorOSRelease]
	}
	open := func(context.Context) (io.ReadCloser, int64, error) {
		return io.NopCloser(bytes.NewReader(content)), int64(len(content)), nil
	}
	// A cache that cannot be written only costs time.
	_, _ = download.Fetch(ctx, download.Request{URL: "os-release", Dest: place, NoRecord: true, Open: open})
	return content, nil
}

// findOSRelease notes a link as an empty file, so that the vendor's file counts.
func findOSRelease(layer io.Reader, found map[string][]byte) error {
	plain, err := unpack.Decompress(layer)
	if err != nil {
		return err
	}
	defer plain.Close()
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name := strings.Replace(path.Join("/", header.Name), "/.wh.", "/", 1)
		if name != ownOSRelease && name != vendorOSRelease {
			continue
		}
		if found[name], err = io.ReadAll(io.LimitReader(archive, maxOSRelease)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
}
