package imagelist

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"mvdan.cc/sh/v3/shell"

	"github.com/ingot/ingot/internal/text/yamldoc"
)

// tripleOImage is what only TripleO's form says about an image.
type tripleOImage struct {
	distro, extension string
	options           []string
	// given holds the single-valued keys met so far, since the first value wins.
	given map[string]bool
}

var (
	// tripleOOptions maps TripleO's keys to those of options.
	tripleOOptions = map[string]string{
		"arch": "arch", "docker_target": "docker-target", "packages": "packages", "skip_base": "skip-base", "type": "types",
	}
	tripleOMerged = []string{"elements", "environment", "options", "packages"}
	tripleOSingle = []string{"arch", "builder", "distro", "docker_target", "imageext", "imagename", "skip_base", "type"}
)

func (r *reader) readTripleO(root *yaml.Node) {
	const expected = `a list of images, each starting with "- ", or TripleO's disk_images`
	// The other sections are for TripleO's uploader.
	sections := r.doc.Pairs(root, expected)
	index := slices.IndexFunc(sections, func(p yamldoc.Pair) bool { return p.Key.Value == "disk_images" })
	if index < 0 {
		if root.Kind == yaml.MappingNode {
			r.doc.Fail(root, "expected %s", expected)
		}
		return
	}
	for _, node := range yamldoc.Items(sections[index].Value) {
		if entry := r.doc.Pairs(node, "an image, with imagename and distro"); len(entry) > 0 {
			r.readTripleOEntry(entry)
		}
	}
}

func (r *reader) readTripleOEntry(entry []yamldoc.Pair) {
	image, named := r.imageFor(entry)
	if !named {
		r.doc.Fail(entry[0].Key, "an entry of disk_images needs an imagename")
	}
	if image.tripleO == nil {
		image.tripleO = &tripleOImage{given: map[string]bool{}}
		// TripleO shows the log as well as keeping it.
		image.environment["DIB_QUIET"] = "0"
	}
	for _, pair := range entry {
		switch key := pair.Key.Value; {
		case slices.Contains(tripleOMerged, key):
			r.readTripleOKey(image, pair)
		case !slices.Contains(tripleOSingle, key):
			r.warnUnknown(pair, slices.Concat(tripleOSingle, tripleOMerged))
		case !image.tripleO.given[key]:
			image.tripleO.given[key] = true
			r.readTripleOKey(image, pair)
		}
	}
}

func (r *reader) readTripleOKey(image *Image, pair yamldoc.Pair) {
	switch key := pair.Key.Value; key {
	case "imagename":
	case "distro":
		image.tripleO.distro = r.doc.Text(key, pair.Value)
	case "imageext":
		image.tripleO.extension = r.doc.Text(key, pair.Value)
	case "builder":
		r.single(Option{Choices: []string{"dib"}}, pair)
	case "elements":
		image.elements = append(image.elements, r.list(pair)...)
	case "environment":
		r.readEnvironment(image, pair)
	case "options":
		for _, line := range r.list(pair) {
			words, err := splitWords(line)
			if err != nil {
				r.doc.Fail(pair.Value, "options: cannot split %q as a shell would (%v); mind its quotes", line, err)
			}
			image.tripleO.options = append(image.tripleO.options, words...)
		}
	default:
		r.setOption(image, tripleOOptions[key], pair)
	}
}

// splitWords is Python's shlex.split: it knows quotes and expands nothing. The
// characters that a shell would act on pass through it as private-use ones.
func splitWords(line string) ([]string, error) {
	const special, privateUse = "$`~{};&|<>()#", 0xF0000
	hidden := strings.Map(func(r rune) rune {
		if strings.ContainsRune(special, r) {
			return privateUse + r
		}
		return r
	}, line)
	words, err := shell.Fields(hidden, func(string) string { return "" })
	for i, word := range words {
		words[i] = strings.Map(func(r rune) rune {
			if r > privateUse && strings.ContainsRune(special, r-privateUse) {
				return r - privateUse
			}
			return r
		}, word)
	}
	return words, err
}
