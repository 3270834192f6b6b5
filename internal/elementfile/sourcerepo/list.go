// Package sourcerepo reads source-repository-* files and fetches what they name
// through a cache that parallel builds can share.
package sourcerepo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/textfile"
)

// The types of repository.
const (
	Git  = "git"
	Tar  = "tar"
	File = "file"
	// Package fetches nothing: the element installs a package instead.
	Package = "package"
)

var (
	types = []string{Git, Tar, File, Package}
	// server is the part of a location that DIB_GITREPOBASE replaces.
	server = regexp.MustCompile(`^[^:]+://[^/]+/(~[^/]+)?`)
)

// Repository is one line of a list. Ref is empty for the type's default.
type Repository struct {
	Name, Type, Dest, Location, Ref string
	// At is the file and line, for messages.
	At string
}

// Parse reads a list. Each line is expanded by bash, in this process's
// environment. file names the list in messages.
func Parse(file string, data []byte) ([]Repository, error) {
	var repositories []Repository
	var errs []error
	for _, line := range textfile.Lines(data) {
		at := fmt.Sprintf("%s:%d", file, line.Number)
		words, err := expand(line.Text)
		if err == nil && len(words) > 0 {
			var repository Repository
			repository, err = fromWords(words)
			repository.At = at
			repositories = append(repositories, repository)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", at, err))
		}
	}
	return repositories, errors.Join(errs...)
}

// Check finds the mistakes in a list that show without running bash.
func Check(file string, data []byte) []error {
	var errs []error
	for _, line := range textfile.Lines(data) {
		if strings.ContainsAny(line.Text, "$`") {
			continue
		}
		words, err := shell.Fields(line.Text, func(string) string { return "" })
		if err != nil {
			err = errors.New("bash cannot read the line; quote special characters such as &")
		} else if repository, bad := fromWords(words); bad != nil {
			err = bad
		} else {
			_, err = repository.With(Overrides{})
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", file, line.Number, err))
		}
	}
	return errs
}

// expand reads the line as an array, where a stray & or ; is an error and does
// not cut a URL short.
func expand(line string) ([]string, error) {
	const script = `set -efu; eval "words=($1
)"; printf '%s\0' ${words[@]+"${words[@]}"}`
	var stderr bytes.Buffer
	bash := exec.Command("bash", "-c", script, "bash", line)
	bash.Stderr = &stderr
	out, err := bash.Output()
	if err != nil {
		// Later lines of the message quote the text, which may hold a password.
		reason, _, _ := strings.Cut(stderr.String(), "\n")
		return nil, fmt.Errorf("bash cannot expand the line; set its variables and quote special characters: %s", cmp.Or(reason, err.Error()))
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), nil
}

func fromWords(words []string) (Repository, error) {
	if len(words) < 2 || len(words) > 5 {
		return Repository{}, fmt.Errorf("expected NAME TYPE DESTINATION LOCATION [REF], but the line has %d words", len(words))
	}
	var fields [5]string
	copy(fields[:], words)
	return Repository{Name: fields[0], Type: fields[1], Dest: fields[2], Location: fields[3], Ref: fields[4]}, nil
}

// Overrides are the user's changes to one repository. Empty ones change nothing.
type Overrides struct {
	Type, Location, Ref string
	// GitBase replaces the scheme and server of a git location from the list.
	GitBase string
}

// With applies overrides, and checks that the result is complete.
func (r Repository) With(o Overrides) (Repository, error) {
	r.Type, r.Ref = cmp.Or(o.Type, r.Type), cmp.Or(o.Ref, r.Ref)
	if old := server.FindString(r.Location); r.Type == Git && o.GitBase != "" && old != "" {
		r.Location = o.GitBase + r.Location[len(old):]
	}
	r.Location = cmp.Or(o.Location, r.Location)
	switch {
	case !slices.Contains(types, r.Type):
		return r, fmt.Errorf("unknown type %q: %s", download.Redact(r.Type), suggest.Hint(r.Type, types))
	case r.Type == Package:
	case !strings.HasPrefix(r.Dest, "/"):
		return r, errors.New("the third word must be an absolute path in the image")
	case r.Location == "":
		return r, errors.New("the fourth word, the location, is missing")
	case strings.HasPrefix(r.Location, "-") || strings.HasPrefix(r.Ref, "-"):
		return r, errors.New("neither location nor ref may start with a dash")
	}
	return r, nil
}

// PublicLocation is the location without credentials.
func (r Repository) PublicLocation() string {
	// An SSH user's name is part of the address, and no secret.
	if u, err := url.Parse(r.Location); err == nil && strings.Contains(u.Scheme, "ssh") {
		if _, hasPassword := u.User.Password(); !hasPassword {
			return r.Location
		}
	}
	return download.Redact(r.Location)
}
