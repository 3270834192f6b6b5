package cloudimage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/fetch/retry"
)

const (
	cacheFolder = "cloud-images-v1"
	maxListSize = 32 << 20 // of an index or a list of sums
)

// Request says which image to get.
type Request struct {
	// Location is a URL or a path: of the image, or of its directory if Name is set.
	Location string
	// Name is the file's name. If it is a shell pattern, the newest match in
	// the directory's index is taken.
	Name string
	// Alternatives are further places where the vendor publishes the image,
	// tried in order. They are checked in the same way as the first.
	Alternatives []Source
	// Sums names the files of published sums in the same directory, to be tried
	// in order. Each may be a pattern, and "{file}" stands for the image's name.
	Sums []string
	// Keyring, if set, is a file of OpenPGP keys, one of which must have signed
	// the sums.
	Keyring string
	// Digest, if set, is what the image must have; Sums is then not read.
	Digest string
	// Identified, if set, is what Identify has returned. A source that publishes
	// another image is passed over.
	Identified string
	CacheDir   string
	Offline    bool
	// Progress, if set, returns the download.Request.Progress for a file.
	Progress func(name string) func(done, total int64)
	Policy   retry.Policy
	// Warn, if set, is told of each source that is passed over.
	Warn func(message string)
}

// Source is a directory with an image in it. An empty Name means the Request's.
type Source struct{ Location, Name string }

// Image is a fetched image.
type Image struct {
	Path, Name string
	// Digest is the digest that was checked, or empty if none was asked for.
	Digest string
}

// Fetch finds the image, brings it into the cache unless it is local, and
// verifies it.
func Fetch(ctx context.Context, req Request) (Image, error) {
	return fromFirstSource(ctx, req, func(dir directory, img Image) (Image, error) {
		if req.Identified != "" && img.Digest != "" && img.Digest != req.Identified {
			return Image{}, fmt.Errorf("%s in %s is not the image that was published when the build began; build again", img.Name, dir)
		}
		return dir.fetch(ctx, img)
	})
}

// Identify returns the image's digest. It fetches the image only if none is
// given or published.
func Identify(ctx context.Context, req Request) (string, error) {
	img, err := fromFirstSource(ctx, req, func(dir directory, img Image) (_ Image, err error) {
		if img.Digest != "" {
			return img, nil
		}
		if img, err = dir.fetch(ctx, img); err == nil {
			img.Digest, err = download.Sum(img.Path)
		}
		return img, err
	})
	return img.Digest, err
}

// fromFirstSource returns what use makes of the first source that serves, or
// else the failure of each.
func fromFirstSource(ctx context.Context, req Request, use func(directory, Image) (Image, error)) (Image, error) {
	var failures []error
	for _, source := range append([]Source{{Location: req.Location}}, req.Alternatives...) {
		if len(failures) > 0 && req.Warn != nil && !req.Offline {
			req.Warn(fmt.Sprintf("%v; trying %s", failures[len(failures)-1], download.Redact(source.Location)))
		}
		attempt := req
		attempt.Location, attempt.Name = source.Location, cmp.Or(source.Name, req.Name)
		dir, img, err := locate(ctx, attempt)
		if err == nil {
			img, err = use(dir, img)
		}
		if err == nil || ctx.Err() != nil {
			return img, err
		}
		failures = append(failures, err)
	}
	return Image{}, errors.Join(failures...)
}

func locate(ctx context.Context, req Request) (directory, Image, error) {
	dir, name, err := openDirectory(req)
	if err != nil {
		return dir, Image{}, err
	}
	img := Image{Name: name, Digest: req.Digest}
	if req.Name != "" {
		names, err := dir.find(ctx, req.Name)
		if err != nil {
			return dir, Image{}, err
		}
		img.Name = names[0]
	}
	if img.Digest == "" && len(req.Sums) > 0 {
		if img.Digest, err = dir.publishedDigest(ctx, img.Name); err != nil {
			return dir, Image{}, &SumsError{err}
		}
	}
	return dir, img, nil
}

func (d directory) fetch(ctx context.Context, img Image) (_ Image, err error) {
	var progress func(done, total int64)
	if d.req.Progress != nil {
		progress = d.req.Progress(img.Name)
	}
	if img.Path, err = d.get(ctx, img.Name, img.Digest, progress); err != nil {
		return Image{}, err
	}
	return img, nil
}

// SumsError is a failure to learn an image's published sum.
type SumsError struct{ error }

func (e *SumsError) Unwrap() error { return e.error }

// directory is where an image and its sums are published.
type directory struct {
	req   Request
	url   *url.URL // nil for a local directory
	local string   // the directory itself, or its place in the cache
}

// openDirectory also returns the image's name, if the location holds it.
func openDirectory(req Request) (_ directory, name string, _ error) {
	location, isLocal := download.LocalPath(req.Location)
	if !strings.Contains(req.Location, "://") {
		location, isLocal = req.Location, true
	}
	if isLocal {
		if req.Name == "" {
			location, name = filepath.Dir(location), filepath.Base(location)
		}
		return directory{req: req, local: location}, name, nil
	}
	u, err := url.Parse(req.Location)
	if err != nil {
		return directory{}, "", fmt.Errorf("%s is not a valid URL", download.Redact(req.Location))
	}
	if req.Name == "" {
		name, u = path.Base(u.Path), u.JoinPath("..")
	}
	u = u.JoinPath("/")
	id := sha256.Sum256([]byte(download.Redact(u.String())))
	return directory{req, u, filepath.Join(req.CacheDir, cacheFolder, fmt.Sprintf("%x", id[:12]))}, name, nil
}

func (d directory) String() string {
	if d.url == nil {
		return d.local
	}
	return download.Redact(d.url.String())
}

// get returns the path of a file of the directory. The name "" is the index.
func (d directory) get(ctx context.Context, name, digest string, progress func(done, total int64)) (string, error) {
	if name != "" && !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is not the name of a file in %s", name, d)
	}
	if d.url == nil {
		place := filepath.Join(d.local, name)
		_, err := os.Stat(place)
		if err == nil && digest != "" {
			if err = download.Verify(place, digest); err != nil {
				err = fmt.Errorf("%s: %w", place, err)
			}
		}
		return place, err
	}
	source, place := *d.url, filepath.Join(d.local, "index")
	if name != "" {
		source, place = *d.url.JoinPath((&url.URL{Path: name}).EscapedPath()), filepath.Join(d.local, "files", name)
	}
	_, err := download.Fetch(ctx, download.Request{
		URL: source.String(), Dest: place, Digest: digest, Progress: progress,
		Offline: d.req.Offline, Revalidate: digest == "", Policy: d.req.Policy,
	})
	return place, err
}

func (d directory) readList(ctx context.Context, name string) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	errTooLarge := fmt.Errorf("%s%s is larger than 32 MiB, so it is no index or list of sums", d, name)
	place, err := d.get(ctx, name, "", func(done, _ int64) {
		if done > maxListSize {
			cancel(errTooLarge)
		}
	})
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(place); err == nil && info.Size() > maxListSize {
		return nil, errTooLarge
	}
	return os.ReadFile(place)
}
