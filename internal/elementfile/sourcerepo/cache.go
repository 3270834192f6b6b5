package sourcerepo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/internal/fetch/download"
)

// layout carries the cache's format version, and keeps it apart from
// diskimage-builder's entries in the same folder.
const layout = "source-repositories/ingot-v1"

// Cache keeps downloads and bare git repositories between builds.
type Cache struct {
	// Dir is DIB_IMAGE_CACHE.
	Dir string
	// Offline uses what is cached without updating it. What is not cached is
	// still fetched, as with diskimage-builder.
	Offline bool
}

// Download returns the path of an up-to-date copy of a tar or file repository.
func (c Cache) Download(ctx context.Context, r Repository) (string, error) {
	source := r.Location
	if !strings.Contains(source, "://") {
		_, err := os.Stat(source)
		return source, err
	}
	cached := c.entry(r)
	_, err := os.Stat(cached)
	_, err = download.Fetch(ctx, download.Request{
		URL:      source,
		Dest:     cached,
		Offline:  c.Offline && err == nil,
		Progress: download.ProgressLines(os.Stdout, r.Name),
	})
	return cached, err
}

// entry leaves the user and password out, so that a new token finds the old entry.
func (c Cache) entry(r Repository) string {
	location := r.Location
	if u, err := url.Parse(location); err == nil && u.User != nil && strings.HasPrefix(u.Scheme, "http") {
		u.User = nil
		location = u.String()
	} else if _, err := os.Stat(location); err == nil {
		location, _ = filepath.Abs(location)
	}
	dir, _ := filepath.Abs(c.Dir)
	return filepath.Join(dir, layout, r.Type+"-"+shortHash(location))
}

func shortHash(text string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text)))
}
