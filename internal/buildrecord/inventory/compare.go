package inventory

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Change is what became of a package or a file.
type Change string

// The changes from an old image to a new one.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
)

func changeOf(inOld, inNew bool) Change {
	switch {
	case !inOld:
		return Added
	case !inNew:
		return Removed
	}
	return Changed
}

// PackageChange is a package that two images do not share. Where rpm has
// several versions installed, Old and New list them between commas.
type PackageChange struct {
	Change Change `json:"change"`
	Name   string `json:"name"`
	Arch   string `json:"arch"`
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
}

// ComparePackages returns the differences, sorted by name.
func ComparePackages(old, new []Package) []PackageChange {
	type id struct{ name, arch string }
	versions := map[id][2][]string{}
	for side, packages := range [2][]Package{old, new} {
		for _, p := range packages {
			both := versions[id{p.Name, p.Arch}]
			both[side] = append(both[side], p.Version)
			versions[id{p.Name, p.Arch}] = both
		}
	}
	join := func(list []string) string {
		slices.Sort(list)
		return strings.Join(slices.Compact(list), ", ")
	}
	changes := []PackageChange{}
	for p, both := range versions {
		if from, to := join(both[0]), join(both[1]); from != to {
			changes = append(changes, PackageChange{changeOf(from != "", to != ""), p.name, p.arch, from, to})
		}
	}
	slices.SortFunc(changes, func(a, b PackageChange) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Arch, b.Arch)) })
	return changes
}

// FileChange is a path at which two images differ.
type FileChange struct {
	Change Change `json:"change"`
	Path   string `json:"path"`
	// Aspects says what has changed: type, content, target, device, mode,
	// owner, hard link, attributes, flags, time.
	Aspects []string `json:"aspects,omitempty"`
	Old     *File    `json:"old,omitempty"`
	New     *File    `json:"new,omitempty"`
}

// CompareFiles returns the differences, sorted by path. Modification times
// count only if times is set.
func CompareFiles(old, new []File, times bool) []FileChange {
	pairs := make(map[string][2]*File, len(old))
	for side, files := range [2][]File{old, new} {
		for i, f := range files {
			pair := pairs[f.Path]
			pair[side] = &files[i]
			pairs[f.Path] = pair
		}
	}
	changes := []FileChange{}
	for path, pair := range pairs {
		c := FileChange{Change: changeOf(pair[0] != nil, pair[1] != nil), Path: path, Old: pair[0], New: pair[1]}
		if c.Change == Changed {
			if c.Aspects = aspects(c.Old, c.New, times); c.Aspects == nil {
				continue
			}
		}
		changes = append(changes, c)
	}
	slices.SortFunc(changes, func(a, b FileChange) int { return cmp.Compare(a.Path, b.Path) })
	return changes
}

// ContentAspect says that two regular files hold different bytes.
const ContentAspect = "content"

func aspects(a, b *File, times bool) (names []string) {
	if a.Type != b.Type {
		return []string{"type"}
	}
	note := func(name string, differs bool) {
		if differs {
			names = append(names, name)
		}
	}
	switch {
	case a.SHA256 != "" && b.SHA256 != "":
		note(ContentAspect, a.SHA256 != b.SHA256)
	case a.Size != b.Size || (a.DataSHA256 == "") == (b.DataSHA256 == ""):
		note(ContentAspect, a.Size != b.Size && a.IsRegular() || a.DataSHA256 != b.DataSHA256)
	default: // one list has only the one digest, and the other only the other
		note("content not compared", true)
	}
	note("target", a.Target != b.Target)
	note("device", a.Device != b.Device)
	note("mode", a.Mode != b.Mode)
	note("owner", a.UID != b.UID || a.GID != b.GID)
	note("hard link", a.HardLink != b.HardLink)
	note("attributes", !maps.EqualFunc(a.Xattrs, b.Xattrs, bytes.Equal))
	note("flags", a.Flags != b.Flags)
	note("time", times && a.ModTime != b.ModTime)
	return names
}
