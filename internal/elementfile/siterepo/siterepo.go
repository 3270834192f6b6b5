// Package siterepo reads site-repositories.yaml, a list of apt and dnf
// repositories, and writes each in its package manager's own form.
package siterepo

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/yamldoc"
)

// File is the list's name in an element.
const File = "site-repositories.yaml"

// Manager is a package manager.
type Manager string

// The package managers.
const (
	Apt Manager = "apt"
	Dnf Manager = "dnf"
)

// Repository is one entry of a list.
type Repository struct {
	Name string
	Type Manager
	URL  string
	// Suites and Components are apt's.
	Suites, Components []string
	// Key is a URL, or a path that may be relative to the list. It is empty if Unsigned.
	Key      string
	Unsigned bool
	Priority string

	Username, PasswordVariable, PasswordFile string
	// Keep leaves the repository in the image, and KeepPassword its password.
	Keep, KeepPassword bool

	// At is the file and line, for messages.
	At string
}

var (
	validName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)
	// dnf's own variables, such as ${basearch}, are in lower case.
	reference = regexp.MustCompile(`\$\{[A-Z_]\w*\}|\$[A-Z_]\w*`)
	keys      = []string{
		"type", "url", "suites", "components", "key", "unsigned", "priority",
		"username", "password-variable", "password-file", "keep", "keep-password",
	}
)

// Parse reads a list, which its messages call file. getenv supplies ${NAME}.
func Parse(file string, data []byte, getenv func(string) string) (list []Repository, warnings []string, err error) {
	p := parser{yamldoc.Parse(file, data), getenv}
	for _, entry := range p.Pairs(p.Root, "the names of repositories, each with its settings below it") {
		r := Repository{Name: entry.Key.Value, At: p.At(entry.Key)}
		for _, setting := range p.Pairs(entry.Value, "settings such as type and url") {
			p.set(&r, setting)
		}
		if r.Type == Apt && r.Suites == nil {
			r.Suites = []string{getenv("DIB_RELEASE")}
		}
		if r.Type == Apt && r.Components == nil && !strings.HasSuffix(r.Suites[0], "/") {
			r.Components = []string{"main"}
		}
		if mistake := r.mistake(); mistake != "" {
			p.Fail(entry.Key, "%s: %s", r.Name, mistake)
		}
		list = append(list, r)
	}
	return list, p.Warnings, p.Err()
}

type parser struct {
	*yamldoc.Doc
	getenv func(string) string
}

func (p parser) set(r *Repository, setting yamldoc.Pair) {
	switch key := setting.Key.Value; key {
	case "type":
		r.Type = Manager(strings.ToLower(p.text(key, setting.Value)))
	case "url":
		r.URL = p.text(key, setting.Value)
	case "suites":
		r.Suites = p.words(setting)
	case "components":
		r.Components = p.words(setting)
	case "key":
		r.Key = p.text(key, setting.Value)
	case "unsigned":
		r.Unsigned = p.flag(setting)
	case "priority":
		r.Priority = p.text(key, setting.Value)
	case "username":
		r.Username = p.text(key, setting.Value)
	case "password-variable":
		r.PasswordVariable = strings.Trim(p.Text(key, setting.Value), "${}")
	case "password-file":
		r.PasswordFile = p.text(key, setting.Value)
	case "keep":
		r.Keep = p.flag(setting)
	case "keep-password":
		r.KeepPassword = p.flag(setting)
	case "password":
		p.Fail(setting.Key, "a password does not belong in this file; use password-variable or password-file")
	default:
		p.Fail(setting.Key, "unknown setting %q: %s", key, suggest.Hint(key, keys))
	}
}

func (p parser) text(key string, node *yaml.Node) string {
	text := strings.TrimSpace(reference.ReplaceAllStringFunc(p.Text(key, node), func(found string) string {
		value := p.getenv(strings.Trim(found, "${}"))
		if value == "" {
			p.Fail(node, "%s is not set", found)
		}
		return value
	}))
	if strings.ContainsFunc(text, unicode.IsControl) {
		p.Fail(node, "%s must be on one line", key)
	}
	return text
}

func (p parser) words(setting yamldoc.Pair) (words []string) {
	for _, item := range yamldoc.Items(setting.Value) {
		words = append(words, strings.Fields(strings.ReplaceAll(p.text(setting.Key.Value, item), ",", " "))...)
	}
	return words
}

func (p parser) flag(setting yamldoc.Pair) bool {
	word := strings.ToLower(p.text(setting.Key.Value, setting.Value))
	if !slices.Contains([]string{"true", "yes", "1", "false", "no", "0"}, word) {
		p.Fail(setting.Value, "%s must be true or false", setting.Key.Value)
	}
	return word == "true" || word == "yes" || word == "1"
}

func (r Repository) mistake() string {
	address, err := url.Parse(r.URL)
	_, priorityErr := strconv.Atoi(cmp.Or(r.Priority, "0"))
	switch hasPassword := r.PasswordVariable != "" || r.PasswordFile != ""; {
	case !validName.MatchString(r.Name):
		return "use only small letters, digits and - in a repository's name"
	case r.Type != Apt && r.Type != Dnf:
		return "set type to apt or dnf"
	case err != nil || strings.Contains(r.URL, " ") || !slices.Contains([]string{"http", "https", "file"}, address.Scheme):
		return "url must start with https://, http:// or file:, and have no spaces"
	case address.User != nil:
		return "take the credentials out of url, which the image can see; use username, with password-variable or password-file"
	case r.Type == Dnf && len(r.Suites)+len(r.Components) > 0:
		return "suites and components are for apt; put the whole path in url"
	case r.Unsigned == (r.Key != ""):
		return "give the key that signs it, or else say unsigned: true"
	case priorityErr != nil:
		return "priority must be a whole number"
	case r.PasswordVariable != "" && r.PasswordFile != "":
		return "give password-variable or password-file, not both"
	case hasPassword != (r.Username != ""):
		return "give username together with password-variable or password-file"
	case r.KeepPassword && (!r.Keep || !hasPassword):
		return "keep-password needs keep: true and a password"
	}
	return ""
}
