// Package misspelt finds variables that nothing reads, and whose names are
// close to one that something does.
package misspelt

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ingot/ingot/elements"
)

// builderOwn are the variables that only the builder's Go code reads.
const builderOwn = `ELEMENTS_PATH ELEMENTS_DIR DIB_BLOCK_DEVICE_CONFIG DIB_BLOCK_SIZE DIB_CHECKSUM DIB_DEBUG_TRACE DIB_DEFAULT_INSTALLTYPE
	DIB_IMAGE_CACHE DIB_IMAGE_EXTRA_SIZE DIB_IMAGE_SIZE DIB_JOURNAL_SIZE DIB_LOCKFILES DIB_MIN_TMPFS DIB_NO_TIMESTAMP DIB_NO_TMPFS DIB_OFFLINE
	DIB_QUIET DIB_SHOW_IMAGE_USAGE DIB_SHOW_IMAGE_USAGE_FULL DIB_INSTALLTYPE_ DIB_REPOLOCATION_ DIB_REPOREF_ DIB_REPOTYPE_
	INGOT_CACHE_DOWNLOAD_AGE INGOT_CACHE_IGNORE
	INGOT_CACHE_FROM INGOT_CACHE_MAX_AGE INGOT_CACHE_PUSH_ALL INGOT_CACHE_SIZE INGOT_CACHE_TO INGOT_NO_CACHE INGOT_SECRETS INGOT_SECRET_FILES`

var (
	suspect  = regexp.MustCompile(`(?i)^(DIB|INGOT|ELEMENT)`)
	spelled  = regexp.MustCompile(`(?i:DIB|INGOT|ELEMENT)\w+`)
	numbered = regexp.MustCompile(`_?\d+$`)
)

// Warnings has a line for each such variable of env. members are the build's
// elements. A variable of a built-in element that is not among them is no
// mistake, nor is one that isKnown accepts.
func Warnings(env map[string]string, members []elements.Element, isKnown func(name string) bool) (warnings []string) {
	read := names{}
	read.add([]byte(builderOwn))
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(env)), func(name string) bool {
		return !suspect.MatchString(name) || read.has(name) || isKnown(name)
	})
	if len(unknown) == 0 {
		return nil
	}
	for _, element := range members {
		read.addElement(element)
	}
	for _, name := range unknown {
		if meant := read.near(name); !read.has(name) && meant != "" && env[meant] == "" && !inLibrary().has(name) {
			warnings = append(warnings, fmt.Sprintf("nothing reads the variable %s: did you mean %s?", name, meant))
		}
	}
	return warnings
}

func inLibrary() names {
	all := names{}
	if catalog, err := elements.Open(""); err == nil {
		for _, name := range catalog.Names() {
			if element, err := catalog.Lookup(name); err == nil {
				all.addElement(element)
			}
		}
	}
	return all
}

// names are the words of some files that could be variables.
type names map[string]bool

func (n names) add(text []byte) {
	for _, word := range spelled.FindAll(text, -1) {
		n[string(word)] = true
	}
}

// addElement reads the files that lie as deep as hooks do, and no large ones.
func (n names) addElement(element elements.Element) {
	const largestScript, deepestHook = 256 << 10, 2
	_ = fs.WalkDir(element.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == ".git" || entry.IsDir() && strings.Count(name, "/") >= deepestHook {
			return fs.SkipDir
		}
		if info, err := fs.Stat(element.FS, name); err == nil && info.Mode().IsRegular() && info.Size() <= largestScript {
			text, _ := fs.ReadFile(element.FS, name)
			n.add(text)
		}
		return nil
	})
}

// has also accepts a name built from a stem, as DIB_REPOREF_nova and DIB_PYPI_MIRROR_URL_1 are.
func (n names) has(name string) bool {
	for i, letter := range name {
		if letter == '_' && strings.Contains(name[:i], "_") && n[name[:i+1]] {
			return true
		}
	}
	return n[name] || n[numbered.ReplaceAllString(name, "")]
}

// near is stricter than a suggestion, since wrappers have variables of their own.
func (n names) near(name string) (best string) {
	limit := min(len(name)/5, 2)
	for _, known := range slices.Sorted(maps.Keys(n)) {
		distance := levenshtein.ComputeDistance(strings.ToUpper(name), known)
		if distance <= limit && strings.Contains(known, "_") && !strings.HasSuffix(known, "_") {
			best, limit = known, distance-1
		}
	}
	return best
}
