package ingottool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/elementfile/sourcerepo"
	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/read/unpack"
)

// downloadMode is what diskimage-builder gives a downloaded file, which may
// well be a key.
const downloadMode = 0o600

// fetchSourceRepositories puts what the source-repository-* files name into the image.
func fetchSourceRepositories([]string) error {
	repositories, err := listedRepositories()
	if err != nil {
		return err
	}
	cacheDir, err := required("DIB_IMAGE_CACHE")
	if err != nil {
		return err
	}
	cache := sourcerepo.Cache{Dir: cacheDir, Offline: offline()}
	for _, r := range repositories {
		fmt.Printf("Putting %s from %s in %s\n", r.Name, r.PublicLocation(), r.Dest)
		if err := installRepository(cache, r); err != nil {
			return fmt.Errorf("%s: %s: %w", r.At, r.Name, err)
		}
		if err := appendImageFile("/etc/dib-source-repositories", strings.NewReader(r.Dest+"\n")); err != nil {
			return err
		}
	}
	return nil
}

// listedRepositories reads the merged tree, where earlier hooks may have added
// lists, and reports all mistakes before anything is fetched.
func listedRepositories() ([]sourcerepo.Repository, error) {
	hooks, err := required("TMP_HOOKS_PATH")
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(os.DirFS(hooks), "source-repository-*[^~]")
	errs := []error{err}
	var wanted []sourcerepo.Repository
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(hooks, name))
		listed, parseErr := sourcerepo.Parse(name, data)
		errs = append(errs, err, parseErr)
		for _, r := range listed {
			if wanted, err = addRepository(wanted, r); err != nil {
				errs = append(errs, fmt.Errorf("%s: %s: %w", r.At, r.Name, err))
			}
		}
	}
	return wanted, errors.Join(errs...)
}

// addRepository appends r, unless it is not wanted from source or is there already.
func addRepository(wanted []sourcerepo.Repository, r sourcerepo.Repository) ([]sourcerepo.Repository, error) {
	if kind := installType(r.Name); kind != "source" {
		fmt.Printf("Not fetching %s, whose install type is %s\n", r.Name, kind)
		return wanted, nil
	}
	r, err := r.With(sourcerepo.Overrides{
		Type:     override("DIB_REPOTYPE_", r.Name),
		Location: override("DIB_REPOLOCATION_", r.Name),
		Ref:      override("DIB_REPOREF_", r.Name),
		GitBase:  os.Getenv("DIB_GITREPOBASE"),
	})
	if err != nil || r.Type == sourcerepo.Package {
		return wanted, err
	}
	for _, earlier := range wanted {
		if r.Type != sourcerepo.Git || path.Clean(earlier.Dest) != path.Clean(r.Dest) {
			continue
		}
		if earlier.Location != r.Location || cmp.Or(earlier.Ref, "master") != cmp.Or(r.Ref, "master") {
			err = fmt.Errorf("%s puts another repository or ref in %s: make the two agree", earlier.At, r.Dest)
		}
		return wanted, err
	}
	return append(wanted, r), nil
}

func installRepository(cache sourcerepo.Cache, r sourcerepo.Repository) error {
	dest, err := imagePath(r.Dest)
	if err != nil {
		return err
	}
	if err := makeAll(filepath.Dir(dest)); err != nil {
		return err
	}
	if r.Type == sourcerepo.Git {
		commit, err := cache.Clone(context.Background(), r, dest)
		if err != nil {
			return err
		}
		return recordCommit(r, commit)
	}
	cached, err := cache.Download(context.Background(), r)
	if err != nil {
		return err
	}
	if err := recordDownload(r, cached); err != nil {
		return err
	}
	if r.Type == sourcerepo.Tar {
		return unpack.File(cached, dest, unpack.Options{RootOwned: true, Subdir: cmp.Or(r.Ref, "*")})
	}
	name := r.Dest
	if info, err := os.Stat(dest); strings.HasSuffix(name, "/") || err == nil && info.IsDir() {
		name = path.Join(name, path.Base(r.PublicLocation()))
	}
	return copyIntoImage(cached, name, downloadMode)
}

func recordCommit(r sourcerepo.Repository, commit string) error {
	dir, err := required("DIB_MANIFEST_IMAGE_DIR")
	if err != nil {
		return err
	}
	manifest := path.Join(dir, "dib-manifest-git-"+filepath.Base(os.Getenv("IMAGE_NAME")))
	return appendImageFile(manifest, strings.NewReader(fmt.Sprintln(r.Name, "git", r.Dest, r.PublicLocation(), commit)))
}

// recordDownload notes for the SBOM what the image's files no longer show.
func recordDownload(r sourcerepo.Repository, file string) error {
	dir, err := required("DIB_MANIFEST_IMAGE_DIR")
	if err != nil {
		return err
	}
	digest, err := download.Sum(file)
	if err != nil {
		return err
	}
	line, err := json.Marshal(inventory.Extra{
		Kind: inventory.Download, Name: r.Name, Path: path.Clean(r.Dest), URL: r.PublicLocation(), SHA256: strings.TrimPrefix(digest, "sha256:"),
	})
	if err != nil {
		return err
	}
	return appendImageFile(path.Join(dir, inventory.DownloadsManifest), strings.NewReader(string(line)+"\n"))
}
