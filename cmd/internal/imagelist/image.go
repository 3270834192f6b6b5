// Package imagelist reads the YAML files of diskimage-builder, and TripleO's
// disk_images, into command lines of disk-image-create.
//
// Files are layers: all entries with one imagename merge into one [Image].
// The keys that stand for options come from the caller's table, so an option
// is declared once, as a flag.
package imagelist

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Kind is the type of an option's value.
type Kind int

const (
	// Text is one value, which a later layer replaces.
	Text Kind = iota
	// Number is Text that must be a number.
	Number
	// Switch is true or false.
	Switch
	// Count gives its flag that many times.
	Count
	// List joins the items of all layers with commas.
	List
	// Repeated gives its flag once for each item of all layers.
	Repeated
	// Pairs is a map that later layers update, written as a=1,b=2.
	Pairs
)

// Option is a key that stands for a flag of disk-image-create.
type Option struct {
	Key, Flag string
	Kind      Kind
	// Choices, if set, are the only values allowed.
	Choices []string
	// Usage is the flag's help.
	Usage string
}

// Image is one build.
type Image struct {
	// Name is its imagename.
	Name string
	// Ramdisk asks for ramdisk-image-create.
	Ramdisk bool
	// Clear keeps the caller's variables from the build.
	Clear bool

	// at is the file and line of its first entry.
	at string
	// named is false while no entry has given Name, which IMAGE_NAME then beats.
	named       bool
	options     []Option
	values      map[string][]string
	environment map[string]string
	elements    []string
	tripleO     *tripleOImage
}

// Args returns the arguments that build the image with its outputs in dir,
// which may be empty. The options in overrides beat the files'.
func (i *Image) Args(dir string, overrides []string) []string {
	var args []string
	if i.named || dir != "" {
		args = append(args, "-o", i.path(dir))
	}
	for _, option := range i.options {
		args = append(args, option.args(i.values[option.Key])...)
	}
	if i.tripleO == nil {
		return slices.Concat(args, overrides, i.elements)
	}
	log := []string{"--logfile", i.path(dir) + ".log"}
	return slices.Concat(args, log, i.tripleO.options, overrides, []string{i.tripleO.distro}, i.elements)
}

func (i *Image) path(dir string) string {
	if dir == "" || filepath.IsAbs(i.Name) {
		return i.Name
	}
	return filepath.Join(dir, i.Name)
}

func (o Option) args(values []string) (args []string) {
	if len(values) == 0 {
		return nil
	}
	if o.Kind != Switch && o.Kind != Count && o.Kind != Repeated {
		return []string{o.Flag, strings.Join(values, ",")}
	}
	for _, value := range values {
		if args = append(args, o.Flag); o.Kind == Repeated {
			args = append(args, value)
		}
	}
	return args
}

// Environment returns the variables that the files set, as sorted NAME=value.
func (i *Image) Environment() []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(i.environment)) {
		entries = append(entries, name+"="+i.environment[name])
	}
	return entries
}

// Proof returns the file in dir whose presence means that the image need not
// be built. Only TripleO's form has one.
func (i *Image) Proof(dir string) (path string, has bool) {
	if i.tripleO == nil {
		return "", false
	}
	return i.path(dir) + "." + cmp.Or(i.tripleO.extension, strings.Join(i.values["types"], ","), "qcow2"), true
}
