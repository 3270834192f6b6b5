package imagelist

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-multierror"
	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/yamldoc"
)

// Read merges the files, in order. It reports all mistakes together, each with
// its file and line. The options must include types, packages, skip-base, arch
// and docker-target, to which TripleO's keys lead.
func Read(files []string, options []Option) (images []*Image, warnings []string, err error) {
	r := &reader{options: options, previous: "image"}
	for _, file := range files {
		if data, err := os.ReadFile(file); err != nil {
			r.problems = multierror.Append(r.problems, err)
		} else {
			r.layer(file, data)
		}
	}
	if r.problems == nil {
		r.checkComplete(files)
	}
	return r.images, r.warnings, r.problems.ErrorOrNil()
}

type reader struct {
	options []Option
	images  []*Image
	// previous is the imagename for an entry that gives none.
	previous string
	doc      *yamldoc.Doc
	warnings []string
	problems *multierror.Error
}

func (r *reader) layer(file string, data []byte) {
	r.doc = yamldoc.Parse(file, data)
	switch root := r.doc.Root; {
	case root.Kind == yaml.SequenceNode:
		for _, entry := range yamldoc.Items(root) {
			r.readEntry(r.doc.Pairs(entry, `an image, such as "- imagename: demo"`))
		}
	case !yamldoc.IsNull(root):
		r.readTripleO(root)
	}
	r.warnings = append(r.warnings, r.doc.Warnings...)
	if joined, failed := r.doc.Err().(interface{ Unwrap() []error }); failed {
		r.problems = multierror.Append(r.problems, joined.Unwrap()...)
	}
}

// imageFor returns the image into which an entry merges.
func (r *reader) imageFor(entry []yamldoc.Pair) (image *Image, named bool) {
	for _, pair := range entry {
		if pair.Key.Value == "imagename" {
			if r.previous, named = r.doc.Text("imagename", pair.Value), true; r.previous == "" {
				r.doc.Fail(pair.Key, "imagename is empty; give the output's name")
			}
		}
	}
	if index := slices.IndexFunc(r.images, func(i *Image) bool { return i.Name == r.previous }); index >= 0 {
		image = r.images[index]
	} else {
		image = &Image{
			Name: r.previous, at: r.doc.At(entry[0].Key), options: r.options,
			values: map[string][]string{}, environment: map[string]string{},
		}
		r.images = append(r.images, image)
	}
	image.named = image.named || named
	return image, named
}

func (r *reader) readEntry(entry []yamldoc.Pair) {
	if len(entry) == 0 {
		return
	}
	image, _ := r.imageFor(entry)
	for _, pair := range entry {
		switch key := pair.Key.Value; key {
		case "imagename":
		case "elements":
			image.elements = append(image.elements, r.list(pair)...)
		case "environment":
			r.readEnvironment(image, pair)
		case "ramdisk":
			image.Ramdisk = r.boolean(pair)
		case "clear":
			image.Clear = r.boolean(pair)
		default:
			if !r.setOption(image, key, pair) {
				r.warnUnknown(pair, r.keys())
			}
		}
	}
}

func (r *reader) keys() []string {
	keys := []string{"imagename", "elements", "environment", "ramdisk", "clear"}
	for _, option := range r.options {
		keys = append(keys, option.Key)
	}
	return keys
}

func (r *reader) warnUnknown(pair yamldoc.Pair, known []string) {
	r.doc.Warn(pair.Key, "unknown key %s is ignored; %s", pair.Key.Value, suggest.Hint(pair.Key.Value, known))
}

func (r *reader) readEnvironment(image *Image, pair yamldoc.Pair) {
	for _, variable := range r.doc.Pairs(pair.Value, `environment to be a map, such as "DIB_RELEASE: trixie"`) {
		name := variable.Key.Value
		if name == "" || strings.ContainsAny(name, "= \x00") {
			r.doc.Fail(variable.Key, `this is no variable's name; write "NAME: value"`)
			continue
		}
		image.environment[name] = r.doc.Text(name, variable.Value)
	}
}

func (r *reader) checkComplete(files []string) {
	fail := func(format string, args ...any) {
		r.problems = multierror.Append(r.problems, fmt.Errorf(format, args...))
	}
	if len(r.images) == 0 {
		fail(`%s: no image is defined; start one with "- imagename: demo"`, strings.Join(files, ", "))
	}
	for _, image := range r.images {
		if image.tripleO != nil && image.tripleO.distro == "" {
			fail("%s: image %s has no distro; give one, or also name the file that does", image.at, image.Name)
		}
	}
}
