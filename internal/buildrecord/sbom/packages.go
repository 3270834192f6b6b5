package sbom

import (
	"cmp"
	"regexp"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// Distributions file their advisories by source package, and scanners choose
// the advisories by the operating system. Each scanner learns both in its own
// way. grype reads the package URL's upstream qualifier and syft's properties;
// trivy reads the system's name and its own properties.
const (
	trivy      = "aquasecurity:trivy:"
	syftDistro = "syft:distro:"

	// defaultID is what os-release(5) gives a system that names none.
	defaultID = "linux"
)

var (
	// vendors has the namespaces of package URLs that are not trivy's name for
	// the system. trivy drops a package that has any other.
	vendors = map[string]string{"sles": "suse", "opensuse-leap": "opensuse", "opensuse-tumbleweed": "opensuse"}
	// trivyFamilies has trivy's names that are not the distribution's id.
	trivyFamilies = map[string]string{"rhel": "redhat", "almalinux": "alma", "ol": "oracle", "amzn": "amazon", "mariner": "cbl-mariner"}

	sourceRPM = regexp.MustCompile(`^(.+)-([^-]+)-([^-]+)\.(?:no)?src\.rpm$`)
)

func systemComponent(d inventory.Distribution) cdx.Component {
	id := cmp.Or(d.ID, defaultID)
	return cdx.Component{
		BOMRef: "operating-system", Type: cdx.ComponentTypeOS, Name: cmp.Or(trivyFamilies[id], id), Version: cmp.Or(d.Release, d.Codename),
		Properties: properties([]cdx.Property{
			{Name: syftDistro + "id", Value: id}, {Name: syftDistro + "versionID", Value: d.Release}, {Name: syftDistro + "versionCodename", Value: d.Codename},
		}),
	}
}

func packageComponents(manager inventory.Manager, d inventory.Distribution, p inventory.Package) []cdx.Component {
	if manager == inventory.RPM {
		return []cdx.Component{rpmComponent(d, p)}
	}
	list := []cdx.Component{debComponent(d, p)}
	// Debian signs its kernel and boot loaders in source packages of their
	// own, such as linux-signed-amd64, for which nobody files advisories.
	if name, version, found := strings.Cut(p.SignedFrom, "@"); found {
		list = append(list, debComponent(d, inventory.Package{Name: name, Version: version, Arch: "source"}))
	}
	return list
}

func debComponent(d inventory.Distribution, p inventory.Package) cdx.Component {
	name, version, _ := strings.Cut(p.Source, "@")
	s := source{name: cmp.Or(name, p.Name)}
	s.epoch, s.version = cutEpoch(cmp.Or(version, p.Version))
	if i := strings.LastIndex(s.version, "-"); i >= 0 {
		s.version, s.release = s.version[:i], s.version[i+1:]
	}
	return packageComponent(packageurl.TypeDebian, d, p, p.Version, "", s)
}

func rpmComponent(d inventory.Distribution, p inventory.Package) cdx.Component {
	epoch, version := cutEpoch(p.Version)
	var s source
	if m := sourceRPM.FindStringSubmatch(p.Source); m != nil {
		// The file's name has no epoch, so scanners take the package's.
		s = source{name: m[1], epoch: epoch, version: m[2], release: m[3]}
	}
	return packageComponent(packageurl.TypeRPM, d, p, version, epoch, s)
}

type source struct{ name, epoch, version, release string }

func cutEpoch(version string) (epoch, rest string) {
	if epoch, rest, found := strings.Cut(version, ":"); found {
		return epoch, rest
	}
	return "", version
}

func packageComponent(kind string, d inventory.Distribution, p inventory.Package, version, epoch string, s source) cdx.Component {
	id, distro := cmp.Or(d.ID, defaultID), d.Codename
	if d.Release != "" {
		distro = id + "-" + d.Release
	}
	url := packageURL(kind, cmp.Or(vendors[id], trivyFamilies[id], id), p.Name, version,
		map[string]string{"arch": p.Arch, "distro": distro, "epoch": epoch, "upstream": p.Source, "rpmmod": p.Module})
	return cdx.Component{
		BOMRef: url, Type: cdx.ComponentTypeLibrary, Name: p.Name, Version: p.Version, PackageURL: url, Licenses: licenses(p.Licenses),
		Properties: properties([]cdx.Property{
			{Name: trivy + "SrcName", Value: s.name}, {Name: trivy + "SrcEpoch", Value: s.epoch}, {Name: trivy + "SrcVersion", Value: s.version},
			{Name: trivy + "SrcRelease", Value: s.release}, {Name: trivy + "Modularitylabel", Value: p.Module},
		}),
	}
}
