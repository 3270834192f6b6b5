package sbom

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// defaultID is os-release's own default.
const defaultID = "linux"

// vendors has the namespaces that are not the distribution's id.
var vendors = map[string]string{"rhel": "redhat", "opensuse-leap": "opensuse", "opensuse-tumbleweed": "opensuse"}

// A package URL differs from a query in these two.
var purlSpelling = strings.NewReplacer("+", "%20", "%3A", ":")

func escape(text string) string { return purlSpelling.Replace(url.QueryEscape(text)) }

// packageURL follows the deb and rpm types of the package URL specification.
// The upstream qualifier is how scanners learn the source package, by which
// distributions file their advisories.
func packageURL(manager inventory.Manager, d inventory.Distribution, p inventory.Package) string {
	kind, version, epoch := "deb", p.Version, ""
	if manager == inventory.RPM {
		kind = "rpm"
		if before, after, found := strings.Cut(version, ":"); found {
			epoch, version = before, after
		}
	}
	id, distro := strings.ToLower(cmp.Or(d.ID, defaultID)), d.Codename
	if d.Release != "" {
		distro = id + "-" + d.Release
	}
	text := "pkg:" + kind + "/" + escape(cmp.Or(vendors[id], id)) + "/" + escape(p.Name) + "@" + escape(version)
	separator := "?"
	for _, qualifier := range [][2]string{{"arch", p.Arch}, {"distro", distro}, {"epoch", epoch}, {"upstream", p.Source}} {
		if qualifier[1] != "" {
			text += separator + qualifier[0] + "=" + escape(qualifier[1])
			separator = "&"
		}
	}
	return text
}
