// Package dnfrepo reads which dnf repositories an image uses, and what they offer.
package dnfrepo

import (
	"cmp"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/read/osrelease"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Repo is one repository, with its variables filled in.
type Repo struct {
	ID      string
	Enabled bool
	// URL is that of a metalink, a list of mirrors, or the repomd.xml itself. It has no login.
	URL    string
	Access asimage.Access
}

const repomdPath = "repodata/repomd.xml"

// Repos returns the image's repositories, but for those that are its own
// folders. arch is as rpm spells it, and release is that of --releasever, if any.
func Repos(image fs.FS, arch, release string) (repos []Repo) {
	const conf = "/etc/dnf/dnf.conf"
	variables := readVariables(image, arch, release)
	options := map[string]map[string]string{}
	for _, file := range asimage.Glob(image, conf, "/etc/yum.repos.d/*.repo", "/etc/distro.repos.d/*.repo", "/usr/share/dnf5/repos.d/*.repo") {
		for id, section := range sections(image, file) {
			if id = variables.expand(id); options[id] == nil {
				options[id] = section
			}
		}
	}
	main := options["main"]
	delete(options, "main")
	overrides := asimage.Glob(image, "/usr/share/dnf5/repos.override.d/*.repo", "/etc/dnf/repos.override.d/*.repo")
	slices.SortStableFunc(overrides, func(a, b string) int { return cmp.Compare(path.Base(a), path.Base(b)) })
	for _, file := range overrides {
		found := sections(image, file)
		for _, pattern := range slices.Sorted(maps.Keys(found)) {
			for id := range options {
				if matched, _ := path.Match(pattern, id); matched {
					maps.Copy(options[id], found[pattern])
				}
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(options)) {
		repo := newRepo(id, func(name string) string {
			if value, own := options[id][name]; own {
				return variables.expand(value)
			}
			return variables.expand(main[name])
		})
		if !strings.HasPrefix(repo.URL, "file:") {
			repos = append(repos, repo)
		}
	}
	return repos
}

var isFalse = regexp.MustCompile(`(?i)^(0|no|false|off)$`)

func newRepo(id string, option func(string) string) Repo {
	repo := Repo{ID: id, Enabled: !isFalse.MatchString(option("enabled")), Access: asimage.Access{
		User: option("username"), Password: option("password"), Proxy: option("proxy"),
		CAFile: option("sslcacert"), CertFile: option("sslclientcert"), KeyFile: option("sslclientkey"),
		Insecure: isFalse.MatchString(option("sslverify")),
	}}
	if scheme, rest, _ := strings.Cut(repo.Access.Proxy, "://"); scheme == "_none_" {
		repo.Access.Proxy = asimage.Direct
	} else if rest != "" && option("proxy_username") != "" {
		repo.Access.Proxy = scheme + "://" + url.UserPassword(option("proxy_username"), option("proxy_password")).String() + "@" + rest
	}
	// librepo tries the base URLs first.
	address := cmp.Or(option("metalink"), option("mirrorlist"))
	if bases := textfile.Items(option("baseurl")); len(bases) > 0 {
		address = repomdIn(bases[0])
	}
	repo.URL = repo.Access.TakeLogin(address)
	return repo
}

func repomdIn(base string) string { return strings.TrimSuffix(base, "/") + "/" + repomdPath }

// sections reads a file as far as it can; dnf itself will name a mistake.
func sections(image fs.FS, file string) map[string]map[string]string {
	found := map[string]map[string]string{}
	parsed, err := ini.LoadSources(ini.LoadOptions{
		AllowPythonMultilineValues: true, IgnoreInlineComment: true, SkipUnrecognizableLines: true, KeyValueDelimiters: "=",
	}, asimage.File(image, file))
	if err != nil {
		return nil
	}
	for _, section := range parsed.Sections()[1:] {
		found[section.Name()] = section.KeysHash()
	}
	return found
}

type variables map[string]string

func readVariables(image fs.FS, arch, release string) variables {
	system := osrelease.Read(func(file string) ([]byte, error) { return fs.ReadFile(image, file[1:]) })
	major, minor, _ := strings.Cut(system["VERSION_ID"], ".")
	v := variables{"arch": arch, "basearch": arch, "releasever": major, "releasever_major": major}
	// EL 9 has no minor release in its package that dnf takes this from.
	if major != "8" && major != "9" {
		v["releasever_minor"] = minor
	}
	for _, file := range asimage.Glob(image, "/usr/share/dnf5/vars.d/*", "/etc/yum/vars/*", "/etc/dnf/vars/*") {
		v[path.Base(file)], _, _ = strings.Cut(string(asimage.File(image, file)), "\n")
	}
	v["releasever"] = cmp.Or(release, v["releasever"])
	return v
}

// reference is $NAME, ${NAME}, ${NAME:-WORD} or ${NAME:+WORD}.
var reference = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)(?::([-+])([^{}]*))?\})`)

func (v variables) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		match := reference.FindStringSubmatch(written)
		value, known := v[match[1]+match[2]]
		switch {
		case match[3] == "-" && value == "", match[3] == "+" && value != "":
			return v.expand(match[4])
		case !known && match[3] == "":
			return written
		}
		return value
	})
}
