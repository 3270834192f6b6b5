package ignored

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		setting, builtIn string
		warned           bool
	}{
		{"DIB_LOCAL_IMAGE=base.qcow2", "debian debian-minimal debootstrap", true},
		{"DIB_LOCAL_IMAGE=base.qcow2", "ubuntu ubuntu-common", false},
		{"DIB_LOCAL_IMAGE=", "debootstrap", false},
		{"DIB_INSTALLTYPE_pip_and_virtualenv=source", "pip-and-virtualenv", true},
		{"DIB_INSTALLTYPE_pip_and_virtualenv=package", "pip-and-virtualenv", false},
		{"REG_AUTO_ATTACH=true", "rhel rhel-common", true},
		{"REG_AUTO_ATTACH=true", "fedora", false},
		{"DIB_SAT_KEY=hunter2", "rhel-common", true},
		{"DIB_GZIP_BIN=/opt/zopfli", "", true},
	} {
		name, value, _ := strings.Cut(c.setting, "=")
		got := strings.Join(Warnings(map[string]string{name: value}, strings.Fields(c.builtIn)), "\n")
		if strings.HasPrefix(got, name+" is ignored: ") != c.warned || strings.Contains(got, "hunter2") {
			t.Errorf("%s with %q: got %q", c.setting, c.builtIn, got)
		}
	}
}

func TestRulesNameShippedElements(t *testing.T) {
	catalog, err := elements.Open("")
	fixture.Check(t, err)
	for _, r := range rules {
		for _, name := range r.elements {
			if !slices.Contains(catalog.Names(), name) {
				t.Errorf("the rule for %q names %s, which is not shipped", r.variables, name)
			}
		}
	}
}

// matchesIn returns the first group of each match in the chosen files below a folder.
func matchesIn(t *testing.T, dir string, pattern *regexp.Regexp, chosen func(path string) bool) (found []string) {
	fixture.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !chosen(strings.TrimPrefix(path, dir)) {
			return err
		}
		text, err := os.ReadFile(path)
		for _, match := range pattern.FindAllSubmatch(text, -1) {
			found = append(found, string(match[1]))
		}
		return err
	}))
	return found
}

// A setting is a variable for which one of upstream's scripts has a default.
func TestEverySettingOfAShippedElementIsReadOrWarnedOf(t *testing.T) {
	const upstream, checkout = "/usr/lib/python3/dist-packages/diskimage_builder/elements", "../../../.."
	// Upstream's scripts set these for themselves.
	internal := []string{"FLOCKED", "HAS_REF", "DIB_CONTAINER_FILE"}
	isCode := func(path string) bool { return !strings.Contains(path, "test") && !strings.Contains(path, "README") }
	ours := map[string]bool{}
	for _, dir := range []string{"/elements/library", "/builder", "/cmd"} {
		for _, word := range matchesIn(t, checkout+dir, regexp.MustCompile(`\b([A-Z]\w+)`), isCode) {
			ours[word] = true
		}
	}
	catalog, err := elements.Open("")
	fixture.Check(t, err)
	settings := 0
	for _, element := range catalog.Names() {
		if _, err := os.Stat(filepath.Join(upstream, element)); err != nil {
			continue
		}
		for _, name := range matchesIn(t, filepath.Join(upstream, element), regexp.MustCompile(`\$\{([A-Z]\w+):?[-=]`), isCode) {
			if settings++; !ours[name] && !Knows(name) && !slices.Contains(internal, name) {
				t.Errorf("upstream's %s reads %s; make it work, or add it to the rules", element, name)
			}
		}
	}
	if settings < 100 {
		t.Errorf("found %d settings; this test needs the package python3-diskimage-builder", settings)
	}
}
