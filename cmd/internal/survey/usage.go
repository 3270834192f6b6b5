package survey

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// Grouping is what the sizes of files are added up by.
type Grouping string

// The groupings.
const (
	ByDirectory Grouping = "directory"
	ByPackage   Grouping = "package"
	ByElement   Grouping = "element"
)

// Groupings lists them all.
var Groupings = []Grouping{ByDirectory, ByPackage, ByElement}

// UsageOptions says what to add up.
type UsageOptions struct {
	By    Grouping
	Below string // an absolute, clean path
	Depth int    // of the directories below that
}

// Usage is the regular files of one group. Its name is empty for the files of
// no package or no element.
type Usage struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
	Files int    `json:"files"`
}

// Usage returns the groups, largest first. A file with several names counts once.
func (b *Build) Usage(options UsageOptions) ([]Usage, error) {
	files, groupOf, err := b.grouped(&options)
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimSuffix(options.Below, "/") + "/"
	byFirstName := map[string]Usage{}
	for _, f := range files {
		if first := cmp.Or(f.HardLink, f.Path); f.IsRegular() && strings.HasPrefix(f.RawPath()+"/", prefix) {
			byFirstName[first] = Usage{Name: cmp.Or(byFirstName[first].Name, groupOf(f)), Bytes: f.Size}
		}
	}
	sums := map[string]Usage{}
	for _, file := range byFirstName {
		sums[file.Name] = Usage{file.Name, sums[file.Name].Bytes + file.Bytes, sums[file.Name].Files + 1}
	}
	list := slices.AppendSeq([]Usage{}, maps.Values(sums))
	slices.SortFunc(list, func(a, b Usage) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) })
	return list, nil
}

// grouped also resolves the links in options.Below.
func (b *Build) grouped(options *UsageOptions) (files []inventory.File, groupOf func(inventory.File) string, err error) {
	if options.By == ByElement {
		files, err = b.filesWithElements()
		return files, func(f inventory.File) string { return f.Element }, err
	}
	img, err := b.Image()
	if err != nil {
		return nil, nil, err
	}
	below, err := img.RealPath(options.Below)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %s: %w", img.Path, options.Below, err)
	}
	options.Below = below
	if files, err = img.Files(false); err != nil || options.By == ByDirectory {
		return files, func(f inventory.File) string { return ancestor(f.RawPath(), below, options.Depth) }, err
	}
	db, err := img.Database()
	if err != nil {
		return nil, nil, err
	}
	owners := img.Owners(db)
	return files, func(f inventory.File) string { return owners[f.Path] }, nil
}

// ancestor returns the directory that holds a file, cut to a depth below top.
func ancestor(file, top string, depth int) string {
	if file == top {
		return inventory.Printable(file)
	}
	below := strings.Split(strings.Trim(strings.TrimPrefix(path.Dir(file), top), "/"), "/")
	return inventory.Printable(path.Join(top, path.Join(below[:min(depth, len(below))]...)))
}

func (b *Build) filesWithElements() ([]inventory.File, error) {
	r := b.Record()
	if r == nil {
		return nil, fmt.Errorf("%s lies beside no record that has its hash, and only a record knows the elements; use --by package", b.path)
	}
	contents, err := r.Contents()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(contents.Files, func(f inventory.File) bool { return f.Element != "" }) {
		return nil, fmt.Errorf("%s does not say which element wrote each file; build again without --no-cache, or use --by package", r.Dir)
	}
	return contents.Files, nil
}
