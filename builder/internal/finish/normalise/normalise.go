// Package normalise takes out of a finished image what its hooks left by chance.
//
// [Identity] applies to every image: it removes what would make all nodes one
// machine, or tell of the build host. [Leftovers] and [Times] apply under
// SOURCE_DATE_EPOCH, and remove what the clock and the work area put there.
package normalise

import (
	"errors"
	"os"
	"path"
	"strings"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

// glob returns the image's paths that match a pattern. It follows links as the
// image would, and only in the pattern's plain parts.
func glob(root rootfs.Root, pattern string) []string {
	wild := strings.IndexAny(pattern, "*?[")
	if wild < 0 {
		if root.Has(pattern) {
			return []string{pattern}
		}
		return nil
	}
	dir := pattern[:strings.LastIndex(pattern[:wild], "/")+1]
	part, rest, deeper := strings.Cut(pattern[len(dir):], "/")
	hostDir, err := root.Follow(dir)
	if err != nil {
		return nil
	}
	var names []string
	entries, _ := os.ReadDir(hostDir)
	for _, entry := range entries {
		switch matched, _ := path.Match(part, entry.Name()); {
		case matched && !deeper:
			names = append(names, dir+entry.Name())
		case matched && entry.IsDir() && !strings.ContainsAny(entry.Name(), "*?["):
			names = append(names, glob(root, dir+entry.Name()+"/"+rest)...)
		}
	}
	return names
}

func removeAll(root rootfs.Root, patterns ...string) (err error) {
	for _, pattern := range patterns {
		for _, name := range glob(root, pattern) {
			err = errors.Join(err, root.Remove(name))
		}
	}
	return err
}

// rewrite edits a regular file where it is, so that it keeps its owner, mode
// and attributes. Anything else by that name is left alone.
func rewrite(root rootfs.Root, name string, edit func(content string) string) error {
	file, ok := root.RegularFile(name)
	if !ok {
		return nil
	}
	content, err := root.ReadFile(name)
	if err != nil {
		return err
	}
	if edited := edit(string(content)); edited != string(content) {
		return os.WriteFile(file, []byte(edited), 0)
	}
	return nil
}
