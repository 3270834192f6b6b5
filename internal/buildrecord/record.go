// Package buildrecord is the account of a build that lies in NAME.d beside its
// outputs: a JSON record, a list of the image's files, and an SBOM. Every later
// release must read these files, so fields may be added but never renamed.
package buildrecord

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Format changes only when an older reader would misread a record.
const Format = 1

// The folder's suffix, and the files in it.
const (
	DirSuffix  = ".d"
	RecordName = "build.json"
	FilesName  = "files.jsonl.gz"
	SBOMName   = "sbom.cdx.json"
)

// The kinds of firmware.
const (
	BIOS = "bios"
	UEFI = "uefi"
)

// Record describes one successful build.
type Record struct {
	Format int `json:"format"`
	// Builder is Ingot's version.
	Builder  string    `json:"builder"`
	Started  time.Time `json:"started"`
	Inputs   Inputs    `json:"inputs"`
	Elements []Element `json:"elements"`
	Image    Image     `json:"image"`
	Outputs  []Output  `json:"outputs"`
	Steps    []Step    `json:"steps"`
	// Packages is nil if the image has a manager that could not list them.
	Packages []inventory.Package `json:"packages"`
	Extras   []inventory.Extra   `json:"extras,omitempty"`

	// Dir is the folder that the record was read from.
	Dir string `json:"-"`
}

// Inputs is how the build was called, with secrets masked.
type Inputs struct {
	Arguments []string `json:"arguments"`
	// Variables are the caller's DIB_ variables and the builder's own settings.
	Variables map[string]string `json:"variables"`
	// BaseDigest is that of the container or cloud image it started from.
	BaseDigest string `json:"base_digest,omitempty"`
}

// Element is one member of the resolved set.
type Element struct {
	Name string `json:"name"`
	// Dir is empty for a built-in element.
	Dir string `json:"dir,omitempty"`
}

// Image is what a cloud needs to know to run the image.
type Image struct {
	// Architecture is in Debian's spelling, such as amd64.
	Architecture   string                 `json:"architecture"`
	Distribution   inventory.Distribution `json:"distribution"`
	PackageManager inventory.Manager      `json:"package_manager,omitempty"`
	// Firmware lists which of BIOS and UEFI can boot the disk.
	Firmware []string `json:"firmware"`
	// MinDiskBytes is the size of the disk, or 0 if none was made.
	MinDiskBytes int64 `json:"min_disk_bytes"`
}

// Output is a file beside the record's folder.
type Output struct {
	// File is its name, without a folder.
	File string `json:"file"`
	// Type is as for -t, or kernel or ramdisk.
	Type   string `json:"type"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Step is a hook, or a task of the builder's own.
type Step struct {
	Name    string  `json:"name"`
	Element string  `json:"element,omitempty"`
	Seconds float64 `json:"seconds"`
	Verdict
	// NotKept says why the next build cannot replay the step.
	NotKept *Cause `json:"not_kept,omitempty"`
}

// Encode returns the content of the record's file.
func (r *Record) Encode() ([]byte, error) {
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(r)
	return content.Bytes(), err
}

// Read reads the record in a folder.
func Read(dir string) (*Record, error) {
	path := filepath.Join(dir, RecordName)
	content, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	// A later format may give other types to the other fields.
	var version struct{ Format int }
	if json.Unmarshal(content, &version) == nil && version.Format > Format {
		return nil, fmt.Errorf("%s has format %d, and this release reads up to %d; upgrade Ingot", path, version.Format, Format)
	}
	r := &Record{Dir: dir}
	if err = json.Unmarshal(content, r); err == nil && r.Format < 1 {
		err = errors.New("it names no format")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not the record of a build: %w; build the image again", path, err)
	}
	return r, nil
}

// ForFile returns the record of the build that made a file, and its entry
// there. Only the name and size are compared: a caller that reads the file can
// check the hash. The error is fs.ErrNotExist if no record describes the file.
func ForFile(path string) (*Record, *Output, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	r, err := Read(strings.TrimSuffix(path, filepath.Ext(path)) + DirSuffix)
	if err != nil {
		return nil, nil, err
	}
	for i, output := range r.Outputs {
		// The name may have changed together with the folder's.
		if filepath.Ext(output.File) == filepath.Ext(path) && output.Size == info.Size() {
			return r, &r.Outputs[i], nil
		}
	}
	return nil, nil, fmt.Errorf("%s describes another build, and the record of %s: %w", r.Dir, path, fs.ErrNotExist)
}
