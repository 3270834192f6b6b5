// Package sbom describes an image's packages in CycloneDX 1.6 JSON. The same
// image, name and time give the same bytes.
package sbom

import (
	"bytes"
	"maps"
	"slices"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/uuid"
	"github.com/package-url/packageurl-go"

	"github.com/ingot/ingot/internal/buildrecord"
)

const imageRef = "image"

// Encode returns the SBOM of a build whose outputs are called name.
func Encode(r *buildrecord.Record, name string, created time.Time) ([]byte, error) {
	var files []cdx.Component
	for _, output := range r.Outputs {
		files = append(files, cdx.Component{Type: cdx.ComponentTypeFile, Name: output.File, Hashes: sha256Of(output.SHA256)})
	}
	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{
		Timestamp: created.UTC().Format(time.RFC3339),
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "ingot", Version: r.Builder}}},
		Component: &cdx.Component{BOMRef: imageRef, Type: cdx.ComponentTypePlatform, Name: name, Components: optional(files)},
	}
	bom.Components = optional(components(r))
	if len(r.Packages) == 0 {
		// An empty list would otherwise pass every scan.
		bom.Compositions = &[]cdx.Composition{{Aggregate: cdx.CompositionAggregateUnknown, Assemblies: &[]cdx.BOMReference{imageRef}}}
	}
	unnumbered, err := encode(bom)
	if err != nil {
		return nil, err
	}
	bom.SerialNumber = uuid.NewSHA1(uuid.NameSpaceOID, unnumbered).URN()
	return encode(bom)
}

func encode(bom *cdx.BOM) ([]byte, error) {
	var content bytes.Buffer
	err := cdx.NewBOMEncoder(&content, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false).EncodeVersion(bom, cdx.SpecVersion1_6)
	return content.Bytes(), err
}

// optional is how the library leaves out an empty list.
func optional[List ~[]T, T any](list List) *List {
	if len(list) == 0 {
		return nil
	}
	return &list
}

func sha256Of(sum string) *[]cdx.Hash {
	return &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: sum}}
}

func licenses(names []string) *cdx.Licenses {
	var list cdx.Licenses
	for _, name := range names {
		list = append(list, cdx.LicenseChoice{License: &cdx.License{Name: name}})
	}
	return optional(list)
}

func properties(list []cdx.Property) *[]cdx.Property {
	return optional(slices.DeleteFunc(list, func(p cdx.Property) bool { return p.Value == "" }))
}

func packageURL(kind, namespace, name, version string, qualifiers map[string]string) string {
	maps.DeleteFunc(qualifiers, func(_, value string) bool { return value == "" })
	return packageurl.NewPackageURL(kind, namespace, name, version, packageurl.QualifiersFromMap(qualifiers), "").ToString()
}

func components(r *buildrecord.Record) []cdx.Component {
	list := []cdx.Component{systemComponent(r.Image.Distribution)}
	for _, p := range r.Packages {
		list = append(list, packageComponents(r.Image.PackageManager, r.Image.Distribution, p)...)
	}
	for _, extra := range r.Extras {
		list = append(list, extraComponent(extra))
	}
	// A damaged rpm database can list a package twice, and two signed debs can share a source.
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(c cdx.Component) bool {
		repeated := seen[c.BOMRef]
		seen[c.BOMRef] = true
		return repeated
	})
}
