package sbom

import (
	"net/url"
	"regexp"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

var pythonSeparators = regexp.MustCompile(`[-_.]+`)

func extraComponent(e inventory.Extra) cdx.Component {
	c := cdx.Component{
		// Two virtualenvs may hold the same package.
		BOMRef: string(e.Kind) + ":" + e.Name + ":" + e.Path, Type: cdx.ComponentTypeLibrary, Name: e.Name, Version: e.Version,
		Licenses: licenses(e.Licenses), Evidence: &cdx.Evidence{Occurrences: &[]cdx.EvidenceOccurrence{{Location: e.Path}}},
	}
	switch e.Kind {
	case inventory.Python:
		c.PackageURL = packageURL(packageurl.TypePyPi, "", pythonSeparators.ReplaceAllString(strings.ToLower(e.Name), "-"), e.Version, nil)
		c.Properties = properties([]cdx.Property{{Name: trivy + "FilePath", Value: e.Path}})
	case inventory.Git:
		qualifiers := map[string]string{}
		if strings.Contains(e.URL, "://") {
			qualifiers["vcs_url"] = "git+" + e.URL + "@" + e.Version
		}
		c.PackageURL = packageURL(packageurl.TypeGeneric, "", e.Name, e.Version, qualifiers)
		c.ExternalReferences = reference(cdx.ERTypeVCS, e.URL)
	case inventory.Download:
		c.Type, c.Hashes = cdx.ComponentTypeFile, sha256Of(e.SHA256)
		c.PackageURL = packageURL(packageurl.TypeGeneric, "", e.Name, "", map[string]string{"download_url": e.URL, "checksum": "sha256:" + e.SHA256})
		c.ExternalReferences = reference(cdx.ERTypeDistribution, e.URL)
	}
	return c
}

// reference leaves out git's form user@host:path, which the schema refuses.
func reference(kind cdx.ExternalReferenceType, location string) *[]cdx.ExternalReference {
	parsed, err := url.Parse(location)
	if err != nil || location == "" {
		return nil
	}
	return &[]cdx.ExternalReference{{Type: kind, URL: parsed.String()}}
}
