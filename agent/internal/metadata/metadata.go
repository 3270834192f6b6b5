// Package metadata finds the JSON files that describe a node, merges them into
// one document and looks keys up in it, by the rules of os-apply-config.
package metadata

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	defaultListFile = "/var/lib/os-collect-config/os_config_files.json"
	backupListFile  = "/var/run/os-collect-config/os_config_files.json"
)

// Sources says where the metadata is.
type Sources struct {
	// Fallback files are always the lowest layers.
	Fallback []string
	// Files lie on top. If there are none, $OS_CONFIG_FILES names them, and if
	// that is unset, ListFile does.
	Files []string
	// ListFile holds a JSON list of paths; os-collect-config writes it.
	ListFile string
}

// Default returns the sources that os-apply-config reads when given no flags.
func Default() Sources {
	return Sources{
		Fallback: []string{
			"/var/cache/heat-cfntools/last_metadata",
			"/var/lib/heat-cfntools/cfn-init-data",
			"/var/lib/cloud/data/cfn-init-data",
		},
		ListFile: cmp.Or(os.Getenv("OS_CONFIG_FILES_PATH"), defaultListFile),
	}
}

// Load merges the node's metadata from the default sources.
func Load() (pyjson.Value, error) { return Default().Load() }

// Load merges the files, later ones winning. Missing files and documents that
// are not objects are passed over.
func (s Sources) Load() (pyjson.Value, error) {
	merged := pyjson.NewObject()
	files, err := s.files()
	if err != nil {
		return merged, err
	}
	for _, path := range slices.Concat(s.Fallback, files) {
		document, err := ReadFile(path)
		if err != nil && !isMissing(err) {
			return merged, err
		}
		if document.Kind() == pyjson.Object {
			merged = pyjson.Merge(merged, document)
		}
	}
	return merged, nil
}

func (s Sources) files() ([]string, error) {
	if len(s.Files) > 0 {
		return s.Files, nil
	}
	if joined, set := os.LookupEnv("OS_CONFIG_FILES"); set {
		return strings.Split(joined, ":"), nil
	}
	files, err := ReadList(s.ListFile)
	if err == nil && len(files) == 0 && s.ListFile == Default().ListFile {
		return ReadList(backupListFile)
	}
	return files, err
}

// ReadList reads a JSON list of paths. A missing file is an empty list.
func ReadList(path string) ([]string, error) {
	list, err := ReadFile(path)
	if isMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var files []string
	if list.Kind() != pyjson.List || list.Decode(&files) != nil {
		return nil, fmt.Errorf("%s: expected a JSON list of file names", path)
	}
	return files, nil
}

// ReadFile parses one JSON file. Its errors name the file.
func ReadFile(path string) (pyjson.Value, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return pyjson.Value{}, err
	}
	document, err := pyjson.Parse(data)
	if err != nil {
		return document, fmt.Errorf("%s: %w", path, err)
	}
	return document, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Lookup returns the value at a dotted key such as "hosts.0.name". Lists take
// indexes, negative ones from the end. Null counts as missing.
func Lookup(document pyjson.Value, key string) (pyjson.Value, bool) {
	for part := range strings.SplitSeq(key, ".") {
		if document.Kind() == pyjson.List {
			document = itemAt(document.Items(), part)
		} else {
			document = document.Get(part)
		}
	}
	return document, !document.IsNull()
}

func itemAt(items []pyjson.Value, index string) pyjson.Value {
	i, err := strconv.Atoi(index)
	if i < 0 {
		i += len(items)
	}
	if err != nil || i < 0 || i >= len(items) {
		return pyjson.Value{}
	}
	return items[i]
}

// CheckName refuses a name from metadata that could not be used as the name of
// one file inside a folder.
func CheckName(name string) error {
	// This leaves room for suffixes within the kernel's 255 bytes.
	const maxLength = 200
	if name == "" || name == "." || name == ".." || len(name) > maxLength || strings.ContainsAny(name, "/\x00") {
		return fmt.Errorf("%q cannot be a file name: use 1 to %d bytes without a slash", name, maxLength)
	}
	return nil
}

// FileName returns the name itself if CheckName allows it, and else its Alias.
func FileName(name string) string {
	if CheckName(name) != nil {
		return Alias(name)
	}
	return name
}

// Alias returns a file name that stands for a name which cannot be used.
func Alias(name string) string {
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("renamed-%x", digest[:8])
}
