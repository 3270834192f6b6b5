package cache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/store/stepstore"
)

const (
	binDir         = "bin"
	environmentDir = "environment.d"
	staticDir      = "static"
)

// hooksFile is one name in the hooks tree.
type hooksFile struct {
	path, target string
	mode         fs.FileMode
	size         int64
}

func (f *hooksFile) parent() string { return path.Dir(f.path) }

func (f *hooksFile) isProgram() bool { return f.mode.IsRegular() && f.mode&0o111 != 0 }

func isPhase(dir string) bool {
	return slices.ContainsFunc(elements.Phases, func(p elements.Phase) bool { return p.Dir() == dir })
}

// isHook is true of the phases' folders too.
func (f *hooksFile) isHook() bool {
	return isPhase(f.path) || isPhase(f.parent()) && f.isProgram() && !strings.HasPrefix(path.Base(f.path), "package-installs-")
}

// hooksTree knows the merged hooks tree, and sees what a step opens in it.
type hooksTree struct {
	dir   string
	set   *elements.Set
	stale bool
	files []*hooksFile
	// texts and digests are of the files that have been read since the last refresh.
	digests map[string]string
	texts   map[string]*hooksText
	// parsed is by name and text.
	parsed map[[2]string]code
	watcher
}

func newHooksTree(dir string, set *elements.Set) *hooksTree {
	return &hooksTree{dir: dir, set: set, stale: true, parsed: map[[2]string]code{}}
}

func (h *hooksTree) refresh() error {
	if !h.stale {
		return nil
	}
	h.stale, h.files, h.texts, h.digests = false, nil, map[string]*hooksText{}, map[string]string{}
	return filepath.WalkDir(h.dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		file := &hooksFile{mode: info.Mode()}
		file.path, _ = filepath.Rel(h.dir, name)
		switch {
		case entry.IsDir():
			h.watch(name, file.path)
		case info.Mode().IsRegular():
			file.size = info.Size()
		default:
			file.target, _ = os.Readlink(name)
		}
		h.files = append(h.files, file)
		return nil
	})
}

// listed covers what a step learns of the chosen files without opening them.
func (h *hooksTree) listed(include func(*hooksFile) bool, withSizes bool) (inputs []stepstore.Input) {
	for _, file := range h.files {
		if !include(file) {
			continue
		}
		size := min(file.size, 1)
		if withSizes {
			size = file.size
		}
		inputs = append(inputs, stepstore.Input{Kind: kindListed, Name: file.path, Digest: fmt.Sprintf("%o %d %q", file.mode, size, file.target)})
	}
	return inputs
}

// contentDigest covers a file's mode and bytes; it is empty if there is none.
func (h *hooksTree) contentDigest(name string) string {
	if _, known := h.digests[name]; !known {
		h.digests[name] = h.hashFile(name)
	}
	return h.digests[name]
}

func (h *hooksTree) hashFile(name string) string {
	info, err := os.Stat(filepath.Join(h.dir, name))
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(filepath.Join(h.dir, name))
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	fmt.Fprintln(hash, info.Mode())
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// events returns the files opened since forgetEvents, or why that is not known.
func (h *hooksTree) events() (opened []*hooksFile, obstacle *buildrecord.Cause) {
	names, obstacle := h.drain()
	for _, file := range h.files {
		if names == nil || names[file.path] {
			opened = append(opened, file)
		}
	}
	return opened, obstacle
}

func (h *hooksTree) forgetEvents() { h.drain() }
