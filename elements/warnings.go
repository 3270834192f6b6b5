package elements

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/ingot/ingot/internal/elementfile/runparts"
	"github.com/ingot/ingot/internal/text/textfile"
)

var (
	numbered = regexp.MustCompile(`^[0-9]+[-_.]`)
	// leftover matches what editors and patch leave, and hooks renamed to switch them off.
	leftover = regexp.MustCompile(`(~|\.(bak|orig|rej|old|swp|disabled|off|sample|example))$`)
)

// specialFiles and specialDirs are the top-level names that mean something,
// besides the phases.
var (
	specialFiles = []string{
		"element-deps", "element-provides", "package-installs.yaml", "package-installs.json",
		"pkg-map", "svc-map", "block-device-default.yaml", "site-repositories.yaml",
	}
	specialDirs = []string{environmentDir, "init-scripts", "modprobe.d"}
)

// warnOfMistakes finds what diskimage-builder passes over in silence.
func (s *Set) warnOfMistakes() {
	for _, element := range s.Elements {
		for _, shadowed := range element.Shadows {
			s.warn("element %s overrides %s", element.Path(""), shadowed.Path(""))
		}
		s.warnOfMisspellings(element)
		s.warnOfUnreadFiles(element)
	}
	for _, name := range s.files.paths() {
		dir, base := path.Dir(name), path.Base(name)
		switch {
		case leftover.MatchString(base) || s.files[name].mode.IsDir():
		case isHookDir(dir):
			if kind, reason := s.files.whySkipped(name); reason == "" {
				s.warnOfDevices(name)
			} else if !s.files.isMentioned(s.files[name].owner.Name, name) {
				s.note(kind, *s.files[name].owner, name, " will not run: %s", reason)
			}
		case dir == environmentDir && !runparts.EnvironmentName.MatchString(base):
			s.note(BadName, *s.files[name].owner, name, " will not be sourced: use only letters, digits, dots, _ and - in its name")
		}
	}
}

func (s *Set) warnOfMisspellings(element Element) {
	dirs := slices.Clone(specialDirs)
	for _, phase := range Phases {
		dirs = append(dirs, phase.Dir())
	}
	entries, _ := fs.ReadDir(element.FS, ".") // planTree has reported any error.
	for _, entry := range entries {
		known := specialFiles
		if s.files[entry.Name()].mode.IsDir() {
			known = dirs
			// A folder such as root/ or install/ is payload, unless it has numbered files.
			if hooks, _ := fs.Glob(element.FS, entry.Name()+"/[0-9]*"); len(hooks) == 0 && !strings.ContainsAny(entry.Name(), "-_.") {
				continue
			}
		}
		if meant := misspeltName(entry.Name(), known); meant != "" {
			s.note(Misspelt, element, entry.Name(), " is ignored: did you mean %s?", meant)
		}
	}
}

// readers pairs the files that do nothing alone with the element that acts on them.
var readers = []struct{ pattern, element string }{
	{"package-installs.yaml", "package-installs"},
	{"package-installs.json", "package-installs"},
	{"static", "install-static"},
	{"init-scripts", "dib-init-system"},
	{"modprobe.d", "modprobe"},
	{"source-repository-*", "source-repositories"},
	{"site-repositories.yaml", "site-repositories"},
	{"site-ca", "site-ca"},
}

func (s *Set) warnOfUnreadFiles(element Element) {
	for _, reader := range readers {
		names, _ := fs.Glob(element.FS, reader.pattern)
		if len(names) > 0 && element.Dir != "" && !s.has(reader.element) && !s.files.isMentioned(element.Name, names[0]) {
			s.note(NoReader, element, names[0], " is ignored: add %s to the element's element-deps", reader.element)
		}
	}
}

// misspeltName is stricter than a suggestion, since any name is allowed here.
func misspeltName(name string, known []string) string {
	if slices.Contains(known, name) || leftover.MatchString(name) || strings.HasPrefix(name, ".") {
		return ""
	}
	letters := strings.NewReplacer("-", "", "_", "")
	stem := func(name string) string {
		return letters.Replace(strings.ToLower(strings.TrimSuffix(name, path.Ext(name))))
	}
	for _, candidate := range known {
		allowed := len(stem(candidate)) / 5
		if levenshtein.ComputeDistance(stem(name), stem(candidate)) <= min(allowed, 2) {
			return candidate
		}
	}
	return ""
}

// whySkipped says why a file that looks like a hook will not run as one. It is
// empty for hooks that will, and for evident payload.
func (t hooksTree) whySkipped(name string) (MistakeKind, string) {
	base := path.Base(name)
	target, found := t.follow(name)
	if !found {
		if link := t[name].link; runparts.ScriptName.MatchString(base) && !path.IsAbs(link) {
			return LinkOutside, "it links to " + link + ", which is in no element of this build; copy the file instead"
		}
		return 0, ""
	}
	if t[target].mode.IsDir() {
		return 0, ""
	}
	executable := isExecutable(t[target].mode)
	if runparts.ScriptName.MatchString(base) {
		if !executable && (numbered.MatchString(base) || hasShebang(t.start(target))) {
			return NotExecutable, "it is not executable; run chmod +x on it"
		}
	} else if numbered.MatchString(base) && (hasShebang(t.start(target)) || executable && path.Ext(base) == ".sh") {
		return BadName, "a hook's name has only letters, digits, _ and -, and no dot; rename it"
	}
	return 0, ""
}

// isMentioned reports whether another hook of the element names the file,
// which makes it that hook's payload.
func (t hooksTree) isMentioned(element, name string) bool {
	for other, entry := range t {
		if other == name || entry.owner.Name != element || !isHookDir(path.Dir(other)) || !isExecutable(entry.mode) {
			continue
		}
		for _, line := range textfile.Lines(t.start(other)) {
			if strings.Contains(line.Text, path.Base(name)) {
				return true
			}
		}
	}
	return false
}

// start returns as much of a file as any script is long, cleaned.
func (t hooksTree) start(name string) []byte {
	file, err := t[name].owner.FS.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 256<<10)) // Merge reports a file that cannot be read.
	return textfile.Clean(data)
}
