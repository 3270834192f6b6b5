package survey

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// MaxTextSize bounds the files whose lines are compared.
const MaxTextSize = 1 << 20

// DiffOptions says what to compare.
type DiffOptions struct {
	Times bool // modification times
	Lines bool // the lines of text files
}

// Difference is how two builds differ.
type Difference struct {
	// Packages is null if those of either build are unknown.
	Packages []inventory.PackageChange `json:"packages"`
	Files    []FileChange              `json:"files"`
}

// FileChange is a path at which two builds differ.
type FileChange struct {
	inventory.FileChange
	Package string `json:"package,omitempty"`
	// Lines is a unified diff.
	Lines string `json:"diff,omitempty"`
}

// Diff compares two builds.
func Diff(builds [2]*Build, options DiffOptions) (*Difference, error) {
	// A record and a disk differ in what the disk cannot keep, such as modes
	// on vfat, so records stand in for both images or for neither.
	var trusted [2]bool
	if builds[0].record != nil && builds[1].record != nil {
		onBoth(func(side int) { trusted[side] = builds[side].Record() != nil })
	}
	var contents [2]*inventory.Contents
	var errs [2]error
	onBoth(func(side int) { contents[side], errs[side] = builds[side].contents(trusted[0] && trusted[1]) })
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	d := &Difference{Files: []FileChange{}}
	if contents[0].Packages != nil && contents[1].Packages != nil {
		d.Packages = inventory.ComparePackages(contents[0].Packages, contents[1].Packages)
	}
	changes := inventory.CompareFiles(contents[0].Files, contents[1].Files, options.Times)
	if len(changes) == 0 {
		return d, nil
	}
	var owners [2]map[string]string
	onBoth(func(side int) { owners[side] = builds[side].owners() })
	for _, c := range changes {
		change := FileChange{FileChange: c, Package: cmp.Or(owners[1][c.Path], owners[0][c.Path])}
		if options.Lines {
			var err error
			if change.Lines, err = diffLines(builds, c); err != nil {
				return nil, err
			}
		}
		d.Files = append(d.Files, change)
	}
	return d, nil
}

func onBoth(act func(side int)) {
	var running sync.WaitGroup
	running.Go(func() { act(0) })
	act(1)
	running.Wait()
}

var errNotText = errors.New("not text")

// diffLines is empty unless both sides are text files, or one is and the
// other is absent.
func diffLines(builds [2]*Build, c inventory.FileChange) (string, error) {
	if c.Change == inventory.Changed && !slices.Contains(c.Aspects, inventory.ContentAspect) {
		return "", nil
	}
	labels, texts := [2]string{"/dev/null", "/dev/null"}, [2]string{}
	for side, file := range [2]*inventory.File{c.Old, c.New} {
		if file == nil {
			continue
		}
		text, err := builds[side].text(file)
		if errors.Is(err, errNotText) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		labels[side], texts[side] = inventory.Printable([]string{"old", "new"}[side]+file.RawPath()), text
	}
	return udiff.Unified(labels[0], labels[1], texts[0], texts[1]), nil
}

func (b *Build) text(file *inventory.File) (string, error) {
	if !file.IsRegular() || file.Size > MaxTextSize {
		return "", errNotText
	}
	img, err := b.Image()
	if err != nil {
		return "", err
	}
	content, err := img.read(file.RawPath())
	// A record also lists what its outputs leave out, such as files in /proc.
	if errors.Is(err, fs.ErrNotExist) || !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		err = errNotText
	}
	return string(content), err
}
