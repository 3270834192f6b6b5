package pkgmap

import (
	"encoding/json"
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

// families matches the table in the pkg-map command, which runs in the image.
var families = map[string]string{
	"almalinux": "redhat", "centos": "redhat", "fedora": "redhat",
	"openeuler": "redhat", "rhel": "redhat", "rocky": "redhat",
	"debian": "debian", "ubuntu": "debian",
	"opensuse": "suse",
	"gentoo":   "gentoo",
}

// Family returns the family of a DISTRO_NAME, or "" if it has none.
func Family(distro string) string { return families[distro] }

// Translate foretells what "pkg-map --missing-ok" prints for a name.
func Translate(data []byte, distro, release, name string) []string {
	var sections any
	_ = json.Unmarshal(textfile.Clean(data), &sections) // Check reports a broken map.
	if release == "8-stream" {
		release = "8"
	}
	for _, keys := range [][]string{{"release", distro, release}, {"distro", distro}, {"family", Family(distro)}, {"default"}} {
		section := sections
		for _, key := range keys {
			object, _ := section.(map[string]any)
			section = object[key]
		}
		names, _ := section.(map[string]any)
		value, found := names[name]
		if text, isText := value.(string); isText || found && value == nil {
			return strings.Fields(text)
		}
	}
	return strings.Fields(name)
}

// Platforms returns every known distribution and family.
func Platforms() (names []string) {
	for distro, family := range families {
		names = append(names, distro, family)
	}
	return names
}
