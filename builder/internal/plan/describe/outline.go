// Package describe is what a build would do, as data for people and programs.
package describe

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/suggest"
)

// Format is the version of the JSON form. Adding a field does not change it.
const Format = 1

// Outline describes one build.
type Outline struct {
	Format int      `json:"format"`
	Name   string   `json:"name"`
	Arch   string   `json:"arch"`
	Types  []string `json:"types"`
	// Distro and Release are empty if only running the build tells them.
	Distro      string    `json:"distro"`
	Release     string    `json:"release"`
	Elements    []Element `json:"elements"`
	Environment []Hook    `json:"environment"`
	Phases      []Phase   `json:"phases"`
	Packages    []Package `json:"packages"`
	Layout      Layout    `json:"layout"`
	Warnings    []string  `json:"warnings"`
}

// Element is a member of the build, and why it is one.
type Element struct {
	Name string `json:"name"`
	Dir  string `json:"dir,omitempty"` // empty if built in
	// Requested is set if it was named, and Default if the builder added it.
	Requested bool     `json:"requested"`
	Default   bool     `json:"default"`
	NeededBy  []Need   `json:"needed_by"`
	Provides  []string `json:"provides"`
}

// Need is a line of element-deps.
type Need struct {
	Element string `json:"element"`
	// As is the name on that line, if it is one that the needed element provides.
	As string `json:"as,omitempty"`
	// ReplacedBy is set if Element is not itself in the build.
	ReplacedBy string `json:"replaced_by,omitempty"`
}

// Phase lists hooks in the order they run.
type Phase struct {
	Name     string `json:"name"`
	InChroot bool   `json:"in_chroot"`
	Hooks    []Hook `json:"hooks"`
}

// Hook is a path in an element.
type Hook struct {
	Path    string `json:"path"`
	Element string `json:"element"`
}

// The actions on a package.
const (
	Install   = "install"
	Remove    = "remove"
	BuildOnly = "build-only"
)

// Package is a package by the distribution's name for it.
type Package struct {
	Name    string `json:"name"`
	Action  string `json:"action"`
	Phase   string `json:"phase"`
	Element string `json:"element,omitempty"` // empty for -p
	// If has the conditions that only running the build can decide.
	If []string `json:"if,omitempty"`
}

// Layout is the disk. It has no ids, which each build chooses anew.
type Layout struct {
	Source  string   `json:"source"`
	Table   string   `json:"table"`           // none, mbr or gpt
	Bytes   int64    `json:"bytes,omitempty"` // as asked for; 0 fits the content
	Volumes []Volume `json:"volumes"`
}

// Volume is a partition, a logical volume or the whole disk, and what it holds.
type Volume struct {
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	Size       string `json:"size"`
	Content    string `json:"content,omitempty"`
	Label      string `json:"label,omitempty"`
	MountPoint string `json:"mount_point,omitempty"`
}

var forms = map[string]func(*Outline) string{
	"text": (*Outline).text, "json": (*Outline).json, "dot": (*Outline).dot, "mermaid": (*Outline).mermaid,
}

// CheckForm refuses a name that Write does not know.
func CheckForm(form string) error {
	if forms[form] == nil {
		return fmt.Errorf("unknown format %q: %s", form, suggest.Hint(form, slices.Sorted(maps.Keys(forms))))
	}
	return nil
}

// Write prints the outline in a form that has passed CheckForm.
func (o *Outline) Write(w io.Writer, form string) error {
	_, err := io.WriteString(w, forms[form](o))
	return err
}

func (o *Outline) json() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(o) // Plain data always encodes.
	return text.String()
}
