// Package packagelock is the file of --lock: the base and the packages of one
// build, which later builds must repeat. Users keep it beside their elements,
// so every later release must read it.
package packagelock

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Format changes only when an older reader would misread a lock.
const Format = 1

// Lock is what a build installed.
type Lock struct {
	Format       int    `json:"format"`
	Architecture string `json:"architecture"`
	// Base is the digest of a container or cloud image; a bootstrap has none.
	Base     string              `json:"base,omitempty"`
	Manager  inventory.Manager   `json:"package_manager,omitempty"`
	Packages []inventory.Package `json:"packages,omitempty"`
}

// Encode returns the file's content, with a line for each package so that
// version control shows updates plainly.
func (l Lock) Encode() []byte {
	packages := l.Packages
	l.Format, l.Packages = Format, nil
	// Strings and numbers cannot fail to encode.
	head, _ := json.MarshalIndent(l, "", "  ")
	content := append(bytes.TrimSuffix(head, []byte("\n}")), ",\n  \"packages\": ["...)
	for i, p := range packages {
		if i > 0 {
			content = append(content, ',')
		}
		line, _ := json.Marshal(inventory.Package{Name: p.Name, Arch: p.Arch, Version: p.Version})
		content = append(append(content, "\n    "...), line...)
	}
	return append(content, "\n  ]\n}\n"...)
}

// word is all that dpkg and rpm allow, and nothing that apt reads as a pattern.
var word = regexp.MustCompile(`^[\w][\w.+:~^-]*$`)

// ErrNewer means that a later release wrote the lock.
var ErrNewer = errors.New("a later release of Ingot wrote it")

// Parse reads a lock file's content.
func Parse(content []byte) (*Lock, error) {
	content = textfile.Clean(content)
	if len(bytes.TrimSpace(content)) == 0 {
		return nil, errors.New("it is empty")
	}
	l := &Lock{}
	err := json.Unmarshal(content, l)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(content[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	}
	switch {
	case l.Format > Format:
		return nil, fmt.Errorf("%w, in format %d", ErrNewer, l.Format)
	case err != nil:
		return nil, err
	case l.Format < 1 || l.Architecture == "" || l.Packages == nil:
		return nil, errors.New(`it lacks "format", "architecture" or "packages"`)
	}
	for i, p := range l.Packages {
		if !word.MatchString(p.Name) || !word.MatchString(p.Arch) || !word.MatchString(p.Version) {
			return nil, fmt.Errorf("package %d has the name %q, the arch %q and the version %q", i+1, p.Name, p.Arch, p.Version)
		}
	}
	return l, nil
}

// AptPins returns preferences under which apt takes each locked version that a
// repository still has. They are empty unless the packages are dpkg's.
func (l *Lock) AptPins() string {
	if l.Manager != inventory.Dpkg {
		return ""
	}
	var pins strings.Builder
	for _, p := range l.Packages {
		name := p.Name
		if p.Arch != "all" && p.Arch != l.Architecture {
			name += ":" + p.Arch
		}
		pins.WriteString(AptPin(name, p.Version))
	}
	return pins.String()
}

// AptPin holds apt to one version. Above 1000, apt also downgrades to it.
func AptPin(name, version string) string {
	return fmt.Sprintf("Package: %s\nPin: version %s\nPin-Priority: 1001\n\n", name, version)
}

// CheckBase says how a base, whose digest may be empty, departs from the lock.
func (l *Lock) CheckBase(digest string) error {
	if digest == l.Base {
		return nil
	}
	const none = "a base without a digest"
	fix := "name the locked one, in DIB_CONTAINER_IMAGE as NAME@DIGEST or in DIB_LOCAL_IMAGE"
	if l.Base == "" {
		fix = "use the distribution element and base settings that the lock was made with"
	}
	return fmt.Errorf("it has %s, but the build starts from %s; %s", cmp.Or(l.Base, none), cmp.Or(digest, none), fix)
}

// CheckPackages names each way in which installed departs from the lock.
func (l *Lock) CheckPackages(installed []inventory.Package) error {
	var lines []string
	for _, c := range inventory.ComparePackages(l.Packages, installed) {
		line := fmt.Sprintf("%s is installed, but %s is locked", c.New, c.Old)
		switch c.Change {
		case inventory.Added:
			line = c.New + " is installed, but is not in the lock"
		case inventory.Removed:
			line = c.Old + " is locked, but is not installed"
		}
		lines = append(lines, fmt.Sprintf("    %s (%s): %s\n", c.Name, c.Arch, line))
	}
	if lines == nil {
		return nil
	}
	return fmt.Errorf("these packages differ:\n%sBuild the same elements from a mirror or snapshot that has the locked versions", strings.Join(lines, ""))
}
