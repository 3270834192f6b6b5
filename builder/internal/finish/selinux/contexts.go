package selinux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/text/textfile"
)

// noLabel, in the place of a label, leaves the matching files without one.
const noLabel = "<<none>>"

// typeFlags is how a rule names each kind of file. A tree has no sockets, -s.
var typeFlags = map[tree.Type]string{
	tree.Regular: "--", tree.Directory: "-d", tree.Symlink: "-l",
	tree.CharDevice: "-c", tree.BlockDevice: "-b", tree.FIFO: "-p",
}

// rule is one line of file_contexts.
type rule struct {
	pattern
	typeFlag string // empty for every type
	label    string // empty for noLabel
	rank     int    // the place among all rules
	file     string
	line     int
}

func (r *rule) covers(typeFlag string) bool { return r.typeFlag == "" || r.typeFlag == typeFlag }

// alias makes the rules for one folder hold for another.
type alias struct{ from, to string }

// Policy is the part of an SELinux policy that labels files. It is not safe
// for concurrent use.
type Policy struct {
	// exact holds the rules that spell out a path, which beat all others.
	exact map[string][]*rule
	// below holds the others under the deepest folder that they spell out,
	// with its final slash, so a path meets only those of its own ancestors.
	below   map[string][]*rule
	count   int
	aliases [][]alias
}

func newPolicy() *Policy {
	return &Policy{exact: map[string][]*rule{}, below: map[string][]*rule{}}
}

func (p *Policy) addRules(name string, content []byte) error {
	for _, line := range textfile.Lines(content) {
		r, valid := parseRule(strings.Fields(line.Text))
		if !valid {
			return fmt.Errorf("%s:%d in the image: cannot read %q; write a pattern, an optional file type such as -d, and USER:ROLE:TYPE:LEVEL or %s",
				name, line.Number, line.Text, noLabel)
		}
		r.file, r.line, r.rank = name, line.Number, p.count
		p.count++
		if r.isExact {
			p.exact[r.prefix] = append(p.exact[r.prefix], r)
		} else {
			dir := r.prefix[:strings.LastIndexByte(r.prefix, '/')+1]
			p.below[dir] = append(p.below[dir], r)
		}
	}
	return nil
}

func parseRule(fields []string) (r *rule, valid bool) {
	if len(fields) < 2 {
		return nil, false
	}
	r = &rule{pattern: newPattern(widen(fields[0])), label: fields[1]}
	if len(fields) > 2 {
		r.typeFlag, r.label = fields[1], fields[2]
	}
	valid = slices.Contains([]string{"", "--", "-d", "-l", "-c", "-b", "-p", "-s"}, r.typeFlag)
	if r.label == noLabel {
		r.label = ""
		return r, valid
	}
	return r, valid && strings.Count(r.label, ":") >= 2
}

// addAliases skips a line without two fields, as libselinux does.
func (p *Policy) addAliases(_ string, content []byte) error {
	var list []alias
	for _, line := range textfile.Lines(content) {
		if fields := strings.Fields(line.Text); len(fields) >= 2 {
			list = append(list, alias{fields[0], fields[1]})
		}
	}
	p.aliases = append(p.aliases, list)
	return nil
}

// resolve applies the last alias of each list that fits.
func (p *Policy) resolve(path string) string {
	for _, list := range p.aliases {
		for _, a := range slices.Backward(list) {
			if rest, found := strings.CutPrefix(path, a.from); found && (rest == "" || rest[0] == '/') {
				if path = a.to + rest; a.to == "/" && rest != "" {
					path = rest
				}
				break
			}
		}
	}
	return path
}

// lookup returns the label of a file, which is empty if it is to have none.
func (p *Policy) lookup(path string, kind tree.Type) (string, error) {
	key, typeFlag := widen(p.resolve(path)), typeFlags[kind]
	for _, r := range slices.Backward(p.exact[key]) {
		if r.covers(typeFlag) {
			return r.label, nil
		}
	}
	best := &rule{rank: -1}
	// The deepest folder goes first: its rules tend to be the latest, and cut the other lists short.
	for end := len(key); end >= 0; end-- {
		if end > 0 && key[end-1] != '/' {
			continue
		}
		for _, r := range slices.Backward(p.below[key[:end]]) {
			if r.rank < best.rank {
				break
			}
			if !r.covers(typeFlag) || !strings.HasPrefix(key, r.prefix) {
				continue
			}
			matches, err := r.match(key)
			if err != nil {
				return "", fmt.Errorf("%s:%d in the image: cannot tell whether %s matches %s: %w; "+
					"write the rule without lookarounds, back references or possessive repeats", r.file, r.line, r.source, path, err)
			}
			if matches {
				best = r
			}
		}
	}
	return best.label, nil
}
