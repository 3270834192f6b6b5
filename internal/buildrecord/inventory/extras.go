package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"path"
	"slices"
	"strings"
)

// Kind is how software came into an image, past its package manager.
type Kind string

// The kinds of Extra.
const (
	Python   Kind = "python"
	Git      Kind = "git"
	Download Kind = "download"
)

// DownloadsManifest is the name of the file, among an image's manifests, in
// which source-repositories lists its files and archives: an Extra a line.
const DownloadsManifest = "ingot-downloads-v1.jsonl"

// Extra is software that the image's package manager does not know.
type Extra struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Version is a Python package's, or a checkout's commit.
	Version string `json:"version,omitempty"`
	Path    string `json:"path"`
	// URL has no user, password or query.
	URL      string   `json:"url,omitempty"`
	SHA256   string   `json:"sha256,omitempty"` // of a download
	Licenses []string `json:"licenses,omitempty"`
}

// FindExtras looks through the paths of an image's regular files. It passes
// over what it cannot read: an image may hold any files at all.
func FindExtras(paths iter.Seq[string], read ReadFile) []Extra {
	var extras, checkouts []Extra
	for name := range paths {
		switch base := path.Base(name); {
		case base == "METADATA" || base == "PKG-INFO":
			extras = append(extras, pythonPackage(path.Dir(name), name, read)...)
		case strings.HasSuffix(base, ".egg-info"):
			extras = append(extras, pythonPackage(name, name, read)...)
		case strings.HasSuffix(name, "/.git/HEAD"):
			checkouts = append(checkouts, checkout(path.Dir(name), read)...)
		case strings.HasPrefix(base, "dib-manifest-git-"):
			extras = append(extras, listedCheckouts(name, read)...)
		case base == DownloadsManifest:
			extras = append(extras, listedDownloads(name, read)...)
		}
	}
	// A hook may have moved a checkout to another commit since it was listed.
	for _, c := range checkouts {
		if i := slices.IndexFunc(extras, func(e Extra) bool { return e.Kind == Git && e.Path == c.Path }); i >= 0 {
			extras[i].Version = c.Version
		} else {
			extras = append(extras, c)
		}
	}
	order := func(a, b Extra) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Name, b.Name))
	}
	slices.SortStableFunc(extras, order)
	return slices.CompactFunc(extras, func(a, b Extra) bool { return order(a, b) == 0 })
}

func listedDownloads(manifest string, read ReadFile) (extras []Extra) {
	content, _ := read(manifest)
	for line := range bytes.Lines(content) {
		var e Extra
		if json.Unmarshal(line, &e) == nil && e.Name != "" {
			extras = append(extras, e)
		}
	}
	return extras
}
