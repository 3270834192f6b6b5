package elements

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// hooksTree describes the merged tree, by slash-separated relative path.
type hooksTree map[string]treeEntry

// treeEntry is a file, folder or link. It has the same path in its owner.
type treeEntry struct {
	owner    *Element
	mode     fs.FileMode
	modified time.Time // Zero for built-in elements and top-level folders.
	link     string
}

// unmerged are the top-level folders that stay out of the tree.
var unmerged = []string{"tests", "__pycache__", ".git", ".hg", ".svn"}

func (t hooksTree) paths() []string {
	return slices.Sorted(maps.Keys(t))
}

// follow returns the path that name leads to, through any links, if that is in
// the tree.
func (t hooksTree) follow(name string) (string, bool) {
	const mostLinks = 40 // Linux's MAXSYMLINKS
	reached, ahead := ".", strings.Split(name, "/")
	for links := 0; len(ahead) > 0; {
		next := path.Join(reached, ahead[0])
		ahead = ahead[1:]
		entry, found := t[next]
		switch {
		case !found && next != ".", path.IsAbs(entry.link), links > mostLinks:
			return "", false
		case entry.link != "":
			links++
			ahead = append(strings.Split(entry.link, "/"), ahead...)
		default:
			reached = next
		}
	}
	return reached, true
}

// Owner returns the element that ships a path of the merged tree, such as
// "install.d/10-packages". A hook that install-types links into install.d
// belongs to the element that ships its folder.
func (s *Set) Owner(pathInHooksTree string) (Element, bool) {
	name := path.Clean(pathInHooksTree)
	if entry, found := s.files[name]; found {
		return *entry.owner, true
	}
	if path.Dir(name) == "install.d" {
		for _, candidate := range s.files.paths() {
			if path.Base(candidate) == path.Base(name) && isInstallTypeDir(path.Dir(candidate)) {
				return *s.files[candidate].owner, true
			}
		}
	}
	return Element{}, false
}

func isInstallTypeDir(dir string) bool {
	return path.Dir(dir) == "install.d" && strings.HasSuffix(dir, "-install")
}

// isHookDir reports whether files directly in dir may run as hooks.
func isHookDir(dir string) bool {
	return isPhaseDir(dir) || isInstallTypeDir(dir)
}

// planTree decides which element supplies each path.
func (s *Set) planTree() []error {
	s.files = hooksTree{}
	var errs []error
	for i := range s.Elements {
		planner := treePlanner{set: s, element: &s.Elements[i]}
		planner.addTopLevel()
		errs = append(errs, planner.errs...)
	}
	return errs
}

// treePlanner adds one element to a set's tree.
type treePlanner struct {
	set     *Set
	element *Element
	errs    []error
}

func (p *treePlanner) failed(name string, err error) bool {
	if err != nil {
		p.errs = append(p.errs, p.element.fileError(name, err))
	}
	return err != nil
}

// addTopLevel looks through links, so that a linked folder merges like a real one.
func (p *treePlanner) addTopLevel() {
	entries, err := fs.ReadDir(p.element.FS, ".")
	p.failed(".", err)
	for _, entry := range entries {
		name := entry.Name()
		info, err := fs.Stat(p.element.FS, name)
		switch {
		case err != nil && entry.Type() == fs.ModeSymlink:
			p.set.note(LeftOut, *p.element, name, " is a link to nothing, and is ignored")
		case p.failed(name, err):
		case info.IsDir():
			if !slices.Contains(unmerged, name) && p.place(name, treeEntry{owner: p.element, mode: fs.ModeDir | 0o755}) {
				p.addChildren(name)
			}
		case info.Mode().IsRegular() && path.Ext(name) != ".pyc":
			p.add(name)
		}
	}
}

func (p *treePlanner) addChildren(dir string) {
	entries, err := fs.ReadDir(p.element.FS, dir)
	p.failed(dir, err)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if strings.Contains(dir, "/") || !strings.HasPrefix(entry.Name(), ".") {
			p.add(name)
		} else if dir == "static" && !strings.HasPrefix(entry.Name(), ".git") {
			p.set.note(LeftOut, *p.element, name, " is not installed: dot files directly in static/ are skipped, so copy it in a hook")
		}
	}
}

func (p *treePlanner) add(name string) {
	fsys := p.element.FS
	info, err := fs.Lstat(fsys, name)
	if p.failed(name, err) {
		return
	}
	entry := treeEntry{owner: p.element, mode: info.Mode(), modified: info.ModTime()}
	switch {
	case p.element.Dir == "":
		entry.mode = builtInMode(fsys, name, info)
	case info.Mode().Type() == fs.ModeSymlink:
		entry.link, err = fs.ReadLink(fsys, name)
	case !info.IsDir() && !info.Mode().IsRegular():
		err = fmt.Errorf("an element can hold only files, folders and links: make this %v in a hook", info.Mode())
	}
	if !p.failed(name, err) && p.place(name, entry) && info.IsDir() {
		p.addChildren(name)
	}
}

// place puts entry in the tree, unless it clashes with what is there.
func (p *treePlanner) place(name string, entry treeEntry) bool {
	earlier, taken := p.set.files[name]
	clash := func(format string, args ...any) {
		p.errs = append(p.errs, &Mistake{Kind: Clash, Element: *p.element, File: name, Other: *earlier.owner, Err: fmt.Errorf(format, args...)})
	}
	switch {
	case !taken, earlier.mode.IsDir() && entry.mode.IsDir():
	case earlier.mode.IsDir() != entry.mode.IsDir():
		clash("%s and %s cannot be merged, since only one is a folder: rename one", earlier.owner.Path(name), p.element.Path(name))
		return false
	case strings.Count(name, "/") == 1 && p.isFile(name):
		clash("duplicated hook %s: elements %s and %s both ship it, so rename one", name, earlier.owner.Name, p.element.Name)
		return false
	case strings.HasPrefix(name, "static/"), strings.HasPrefix(name, "init-scripts/"), isAgentFile(name), isSourceRepositoryList(name):
		p.set.warn("elements %s and %s both ship %s; the one from %[2]s is used", earlier.owner.Name, p.element.Name, name)
	}
	p.set.files[name] = entry
	return true
}

func (p *treePlanner) isFile(name string) bool {
	target, found := p.set.files.follow(name)
	return found && p.set.files[target].mode.IsRegular()
}

func isSourceRepositoryList(name string) bool {
	return strings.HasPrefix(name, "source-repository-") && !strings.Contains(name, "/")
}

func (s *Set) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}
