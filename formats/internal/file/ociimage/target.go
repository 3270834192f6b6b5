package ociimage

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/containers/image/v5/docker/reference"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/fetch/ociregistry"
	"github.com/ingot/ingot/internal/host/arch"
)

const registryScheme = "docker://"

// Place is the kind of a target.
type Place int

// The places that a target can name.
const (
	Nowhere Place = iota
	Engine
	Registry
)

// Target is an image's name and where it should go.
type Target struct {
	Place Place
	name  reference.NamedTagged
}

var nameWords = regexp.MustCompile(`[a-z0-9]+`)

// ParseTarget reads REPO[:TAG] or docker://REPO[:TAG]. For empty text it makes
// up a name from that of the output file.
func ParseTarget(text, outputName string) (Target, error) {
	target := Target{Place: Engine}
	name, remote := strings.CutPrefix(strings.TrimSpace(text), registryScheme)
	switch {
	case remote:
		target.Place = Registry
	case name == "":
		words := nameWords.FindAllString(strings.ToLower(filepath.Base(outputName)), -1)
		target.Place, name = Nowhere, cmp.Or(strings.Join(words, "-"), "image")
	}
	if strings.Contains(name, "@") {
		// The text is not repeated, since it may hold a password.
		return Target{}, errors.New("a target takes neither a digest nor a password; use REPO:TAG, and docker login for credentials")
	}
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return Target{}, fmt.Errorf("%q is not REPO:TAG or docker://HOST/REPO:TAG: %w", text, err)
	}
	if remote && !ociregistry.NamesHost(name) {
		return Target{}, fmt.Errorf("%q names no registry; use docker://HOST/REPO:TAG", text)
	}
	target.name = reference.TagNameOnly(named).(reference.NamedTagged)
	return target, nil
}

func (t Target) String() string {
	if t.Place == Registry {
		return registryScheme + t.name.String()
	}
	return reference.FamiliarString(t.name)
}

// Platform names an architecture as container images do; "" is the host's.
func Platform(name string) (v1.Platform, error) {
	names, known := arch.Find(cmp.Or(name, runtime.GOARCH))
	if !known {
		return v1.Platform{}, fmt.Errorf("container images have no name for the architecture %q; check -a", name)
	}
	return v1.Platform{OS: "linux", Architecture: names.OCI, Variant: names.Variant}, nil
}
