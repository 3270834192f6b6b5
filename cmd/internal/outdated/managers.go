package outdated

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	debversion "github.com/knqyf263/go-deb-version"
	rpmversion "github.com/knqyf263/go-rpm-version"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/fetch/aptrepo"
	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/fetch/dnfrepo"
	hostarch "github.com/ingot/ingot/internal/host/arch"
)

func compareDebs(a, b string) int {
	first, firstErr := debversion.NewVersion(a)
	second, secondErr := debversion.NewVersion(b)
	if cmp.Or(firstErr, secondErr) != nil {
		return 0
	}
	return first.Compare(second)
}

func compareRPMs(a, b string) int { return rpmversion.NewVersion(a).Compare(rpmversion.NewVersion(b)) }

func aptRepositories(image Image) (repositories []repository) {
	for _, source := range aptrepo.Sources(image.Files) {
		used := func(list string) bool {
			component, folder := path.Split(path.Dir(list))
			arch := strings.TrimPrefix(folder, "binary-")
			// A suite of security updates may call its component updates/main.
			return len(source.Components) == 0 ||
				slices.ContainsFunc(source.Components, func(c string) bool { return strings.HasSuffix("/"+c+"/", "/"+component) }) &&
					(arch == "all" || slices.ContainsFunc(image.Packages, func(p inventory.Package) bool { return p.Arch == arch }))
		}
		repositories = append(repositories, repository{source.Folder, source.Access, func(ctx context.Context, client *asimage.Client, visit func(offer)) error {
			release, err := aptrepo.FetchRelease(ctx, client, source.Folder)
			if err != nil {
				return err
			}
			for _, list := range slices.DeleteFunc(release.Lists(), func(list string) bool { return !used(list) }) {
				err := release.Fetch(ctx, client, source.Folder, list, func(p aptrepo.Package) {
					visit(offer{name: p.Name, arch: p.Arch, version: p.Version, optional: release.OnRequestOnly()})
				})
				if err != nil {
					return fmt.Errorf("%s: %w", list, err)
				}
			}
			return nil
		}})
	}
	return repositories
}

func dnfRepositories(image Image) (repositories []repository) {
	count, arch := map[string]int{}, ""
	for _, p := range image.Packages {
		if count[p.Arch]++; !isPortable(p.Arch) && count[p.Arch] > count[arch] {
			arch = p.Arch
		}
	}
	for _, repo := range dnfrepo.Repos(image.Files, cmp.Or(arch, hostarch.Of(runtime.GOARCH).Kernel), "") {
		if !repo.Enabled {
			continue
		}
		repositories = append(repositories, repository{repo.URL, repo.Access, func(ctx context.Context, client *asimage.Client, visit func(offer)) error {
			index, err := dnfrepo.FetchIndex(ctx, client, repo.URL)
			if err != nil {
				return err
			}
			return index.Fetch(ctx, client, func(p dnfrepo.Package) { visit(offer{name: p.Name, arch: p.Arch, version: p.EVR()}) })
		}})
	}
	return repositories
}
