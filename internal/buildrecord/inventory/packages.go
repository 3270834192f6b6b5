// Package inventory says what an image holds, its distribution, packages and
// files, and how two images differ. It is plain data: records and lock files
// store it, so JSON fields may be added but never renamed.
package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/read/osrelease"
)

// Manager is the tool that keeps an image's packages.
type Manager string

// The managers whose packages can be listed.
const (
	Dpkg Manager = "dpkg"
	RPM  Manager = "rpm"
)

// DpkgStatus is where dpkg lists an image's packages.
const DpkgStatus = "/var/lib/dpkg/status"

// RPMDatabases are the folders in which rpm's releases keep theirs.
var RPMDatabases = []string{"/usr/lib/sysimage/rpm", "/var/lib/rpm"}

// RPMFiles are the names of its database in SQLite, Berkeley DB and NDB.
var RPMFiles = []string{"rpmdb.sqlite", "Packages", "Packages.db"}

// RPMKey is the name under which rpm lists keys as if they were packages.
const RPMKey = "gpg-pubkey"

// Package is one installed package, as its manager spells it.
type Package struct {
	Name string `json:"name"`
	Arch string `json:"arch"`
	// Version is [EPOCH:]VERSION[-RELEASE].
	Version string `json:"version"`
	// Source is the file of an rpm's source package. For dpkg it is
	// NAME[@VERSION], where that differs from the package's own.
	Source string `json:"source,omitempty"`
	// SignedFrom is, as NAME@VERSION, the source whose programs a deb only signs.
	SignedFrom string `json:"signed_from,omitempty"`
	// Module is an rpm's modularity label.
	Module string `json:"module,omitempty"`
	// Licenses are in the package's own words.
	Licenses []string `json:"licenses,omitempty"`
}

// SortPackages sorts by name, architecture and version, and returns its argument.
func SortPackages(packages []Package) []Package {
	slices.SortFunc(packages, func(a, b Package) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Arch, b.Arch), cmp.Compare(a.Version, b.Version))
	})
	return packages
}

var sourceSpelling = strings.NewReplacer(" (= ", "@", " (", "@", ")", "")

// ParseDpkgStatus returns, sorted, the packages whose files are in the image.
func ParseDpkgStatus(status []byte) ([]Package, error) {
	packages := []Package{}
	for stanza := range strings.SplitSeq(string(status), "\n\n") {
		var p Package
		present, builtUsing := false, ""
		for line := range strings.Lines(stanza) {
			field, value, _ := strings.Cut(line, ":")
			value = strings.TrimSpace(value)
			switch field {
			case "Package":
				p.Name = value
			case "Architecture":
				p.Arch = value
			case "Version":
				p.Version = value
			case "Source":
				p.Source = sourceSpelling.Replace(value)
			case "Built-Using":
				builtUsing, _, _ = strings.Cut(sourceSpelling.Replace(value), ",")
			case "Status":
				present = !strings.HasSuffix(value, " not-installed") && !strings.HasSuffix(value, " config-files")
			}
		}
		if !present {
			continue
		}
		if p.Name == "" || p.Version == "" {
			return nil, fmt.Errorf("%s: the entry that starts %.40q lacks a name or a version", DpkgStatus, stanza)
		}
		if strings.Contains(p.Source, "-signed") {
			p.SignedFrom = builtUsing
		}
		packages = append(packages, p)
	}
	return SortPackages(packages), nil
}

const rpmMark = "package"

// RPMQuery is the command whose output ParseRPMQuery reads.
var RPMQuery = []string{"/usr/bin/rpm", "--query", "--all", "--nodigest", "--nosignature", "--queryformat",
	rpmMark + `\t%{NAME}\t%{ARCH}\t%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\t%|SOURCERPM?{%{SOURCERPM}}|\t%|LICENSE?{%{LICENSE}}|\t%|MODULARITYLABEL?{%{MODULARITYLABEL}}|\n`}

// ParseRPMQuery returns the packages, sorted. It passes over rpm's warnings,
// and the keys that rpm lists as if they were packages.
func ParseRPMQuery(output []byte) []Package {
	packages := []Package{}
	for line := range strings.SplitSeq(string(output), "\n") {
		f := strings.Split(line, "\t")
		if len(f) != 7 || f[0] != rpmMark || f[1] == RPMKey {
			continue
		}
		p := Package{Name: f[1], Arch: f[2], Version: f[3], Source: f[4], Module: f[6]}
		if f[5] != "" {
			p.Licenses = []string{f[5]}
		}
		packages = append(packages, p)
	}
	return SortPackages(packages)
}

// Distribution is what an image's os-release says of it.
type Distribution struct {
	ID       string `json:"id,omitempty"`       // such as debian
	Release  string `json:"release,omitempty"`  // such as 12
	Codename string `json:"codename,omitempty"` // such as bookworm
	// Like lists the ids of the distributions that it derives from, between spaces.
	Like string `json:"like,omitempty"`
}

// ReadDistribution reads an image's os-release, if it has one.
func ReadDistribution(read ReadFile) Distribution {
	values := osrelease.Read(read)
	return Distribution{ID: values["ID"], Release: values["VERSION_ID"], Codename: values["VERSION_CODENAME"], Like: values["ID_LIKE"]}
}
