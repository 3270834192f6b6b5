// Package sbom describes an image's packages in CycloneDX 1.6 JSON. The same
// image, name and time give the same bytes.
package sbom

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/ingot/ingot/internal/buildrecord"
)

type document struct {
	Format       string        `json:"bomFormat"`
	SpecVersion  string        `json:"specVersion"`
	SerialNumber string        `json:"serialNumber"`
	Version      int           `json:"version"`
	Metadata     metadata      `json:"metadata"`
	Components   []component   `json:"components"`
	Compositions []composition `json:"compositions,omitempty"`
}

// composition says how complete the list of an assembly's parts is.
type composition struct {
	Aggregate  string   `json:"aggregate"`
	Assemblies []string `json:"assemblies"`
}

type metadata struct {
	Timestamp string `json:"timestamp"`
	Tools     struct {
		Components []component `json:"components"`
	} `json:"tools"`
	Component component `json:"component"`
}

type component struct {
	Ref        string      `json:"bom-ref,omitempty"`
	Type       string      `json:"type"`
	Name       string      `json:"name"`
	Version    string      `json:"version,omitempty"`
	PackageURL string      `json:"purl,omitempty"`
	Hashes     []hash      `json:"hashes,omitempty"`
	Components []component `json:"components,omitempty"`
}

type hash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

// Encode returns the SBOM of a build whose outputs are called name.
func Encode(r *buildrecord.Record, name string, created time.Time) ([]byte, error) {
	d := document{Format: "CycloneDX", SpecVersion: "1.6", Version: 1, Components: components(r)}
	d.Metadata.Timestamp = created.UTC().Format(time.RFC3339)
	d.Metadata.Tools.Components = []component{{Type: "application", Name: "ingot", Version: r.Builder}}
	d.Metadata.Component = component{Ref: "image", Type: "platform", Name: name}
	for _, output := range r.Outputs {
		d.Metadata.Component.Components = append(d.Metadata.Component.Components,
			component{Type: "file", Name: output.File, Hashes: []hash{{"SHA-256", output.SHA256}}})
	}
	if len(r.Packages) == 0 {
		// An empty list would otherwise pass every scan.
		d.Compositions = []composition{{"unknown", []string{d.Metadata.Component.Ref}}}
	}
	d.SerialNumber = uuid.NewSHA1(uuid.NameSpaceOID, fmt.Append(nil, d)).URN()

	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(d)
	return content.Bytes(), err
}

func components(r *buildrecord.Record) []component {
	distribution := r.Image.Distribution
	// Scanners choose their advisories by this entry.
	list := []component{{
		Ref: "operating-system", Type: "operating-system",
		Name: cmp.Or(distribution.ID, defaultID), Version: cmp.Or(distribution.Release, distribution.Codename),
	}}
	seen := map[string]bool{}
	for _, p := range r.Packages {
		// A damaged rpm database can list a package twice.
		if url := packageURL(r.Image.PackageManager, distribution, p); !seen[url] {
			seen[url] = true
			list = append(list, component{Ref: url, Type: "library", Name: p.Name, Version: p.Version, PackageURL: url})
		}
	}
	return list
}
