// Package outdated asks an image's own repositories for updates of its packages.
package outdated

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/fetch/retry"
)

// Format is the version of the JSON form. Adding a field does not change it.
const Format = 1

// Report is what the repositories said.
type Report struct {
	Format  int      `json:"format"`
	Updates []Update `json:"updates"`
	// Failures is not empty if there may be more updates.
	Failures []Failure `json:"failures"`
}

// Update is the newest version of an installed package.
type Update struct {
	Name       string `json:"name"`
	Arch       string `json:"arch"`
	Installed  string `json:"installed"`
	Available  string `json:"available"`
	Repository string `json:"repository"`
}

// Failure is a repository that could not be read.
type Failure struct {
	Repository string `json:"repository"`
	Error      string `json:"error"`
}

// Image is the system to check.
type Image struct {
	Files    fs.FS
	Manager  inventory.Manager
	Packages []inventory.Package
	// Env has the proxy variables.
	Env map[string]string
}

// offer is a version of an installed package in a repository.
type offer struct {
	name, arch, version, repository string
	// optional is set for a suite such as backports, which apt follows only for what came from there.
	optional bool
}

// repository lists its packages.
type repository struct {
	url    string
	access asimage.Access
	list   func(ctx context.Context, client *asimage.Client, visit func(offer)) error
}

// Check compares versions as the package manager does. It heeds no pins, holds or excludes.
func Check(ctx context.Context, image Image) (*Report, error) {
	var repositories []repository
	var compare func(a, b string) int
	switch image.Manager {
	case inventory.Dpkg:
		repositories, compare = aptRepositories(image), compareDebs
	case inventory.RPM:
		repositories, compare = dnfRepositories(image), compareRPMs
	default:
		return nil, errors.New("it has no packages of dpkg or rpm")
	}
	if repositories == nil {
		return nil, errors.New("it names no repository that could be asked")
	}
	offers := map[string][]offer{}
	for _, p := range image.Packages {
		offers[p.Name] = []offer{}
	}
	report := &Report{Format: Format, Updates: []Update{}, Failures: []Failure{}}
	for _, r := range repositories {
		client, shown := &asimage.Client{Access: r.access, Image: image.Files, Env: image.Env}, download.Redact(r.url)
		err := retry.Policy{Attempts: 2}.Do(ctx, func() error {
			return r.list(ctx, client, func(o offer) {
				if o.repository = shown; offers[o.name] != nil {
					offers[o.name] = append(offers[o.name], o)
				}
			})
		})
		if err != nil {
			report.Failures = append(report.Failures, Failure{shown, err.Error()})
		}
	}
	for _, p := range image.Packages {
		// Of several kernels, only the newest can be out of date.
		superseded := slices.ContainsFunc(image.Packages, func(other inventory.Package) bool {
			return other.Name == p.Name && other.Arch == p.Arch && compare(other.Version, p.Version) > 0
		})
		if best, found := newest(p, offers[p.Name], compare); found && !superseded {
			report.Updates = append(report.Updates, Update{p.Name, p.Arch, p.Version, best.version, best.repository})
		}
	}
	return report, ctx.Err()
}

func newest(p inventory.Package, offers []offer, compare func(a, b string) int) (offer, bool) {
	offers = slices.DeleteFunc(slices.Clone(offers), func(o offer) bool {
		return o.arch != p.Arch && !isPortable(o.arch) && !isPortable(p.Arch) || stream(o.version) != stream(p.Version)
	})
	ordinary := slices.ContainsFunc(offers, func(o offer) bool { return !o.optional && compare(o.version, p.Version) >= 0 })
	offers = slices.DeleteFunc(offers, func(o offer) bool { return o.optional && ordinary || compare(o.version, p.Version) <= 0 })
	if len(offers) == 0 {
		return offer{}, false
	}
	return slices.MaxFunc(offers, func(a, b offer) int { return compare(a.version, b.version) }), true
}

func isPortable(arch string) bool { return arch == "all" || arch == "noarch" }

// stream tells apart the versions of a module, such as Node.js 18 and 20, by
// their first number. dnf does not move from one to another.
func stream(version string) string {
	if !strings.Contains(version, ".module") {
		return ""
	}
	major, _, _ := strings.Cut(version, ".")
	return major
}
