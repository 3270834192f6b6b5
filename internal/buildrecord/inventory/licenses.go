package inventory

import (
	"slices"
	"strings"
)

// ReadFile returns the content of a file of an image, by its absolute path.
type ReadFile func(path string) ([]byte, error)

// AddDpkgLicenses reads the packages' copyright files. Only those in Debian's
// machine-readable format name their licences.
func AddDpkgLicenses(packages []Package, read ReadFile) {
	for i := range packages {
		p := &packages[i]
		content, _ := read("/usr/share/doc/" + p.Name + "/copyright")
		if !strings.HasPrefix(string(content), "Format") {
			continue
		}
		for line := range strings.Lines(string(content)) {
			name, found := strings.CutPrefix(line, "License:")
			if name = strings.TrimSpace(name); found && name != "" && !slices.Contains(p.Licenses, name) {
				p.Licenses = append(p.Licenses, name)
			}
		}
	}
}
