// Package aptrepo reads which apt repositories an image uses, and what they offer.
package aptrepo

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Source is one suite of a repository.
type Source struct {
	// Folder is the URL of the folder that has the Release file, without a login.
	Folder string
	// Lists is how the paths of its files in the image start.
	Lists string
	// Components is empty for a flat repository.
	Components []string
	Access     asimage.Access
}

// entry is a suite as a sources file names it.
type entry struct {
	uri, suite string
	components []string
}

// Sources returns the enabled sources, but for those that are folders of the image.
func Sources(image fs.FS) (sources []Source) {
	var entries []entry
	for _, path := range asimage.Glob(image, "/etc/apt/sources.list", "/etc/apt/sources.list.d/*.list") {
		entries = append(entries, oneLineEntries(asimage.File(image, path))...)
	}
	for _, path := range asimage.Glob(image, "/etc/apt/sources.list.d/*.sources") {
		entries = append(entries, deb822Entries(asimage.File(image, path))...)
	}
	settings := readSettings(image)
	for _, e := range entries {
		if strings.HasPrefix(e.uri, "file:") || strings.HasPrefix(e.uri, "copy:") {
			continue
		}
		source := Source{Lists: ListPath(e.folder(e.uri)), Components: e.components}
		source.Folder = strings.ReplaceAll(source.Access.TakeLogin(e.folder(firstMirror(image, e.uri))), "/./", "/")
		settings.apply(&source.Access, source.Folder)
		if i := slices.IndexFunc(sources, func(s Source) bool { return s.Folder == source.Folder }); i >= 0 {
			sources[i].Components = slices.Concat(sources[i].Components, e.components)
		} else {
			sources = append(sources, source)
		}
	}
	return sources
}

// AccessTo returns how apt would reach a source's folder, also before it is a source.
func AccessTo(image fs.FS, folder string) (access asimage.Access) {
	for _, source := range Sources(image) {
		if source.Folder == folder {
			return source.Access
		}
	}
	readSettings(image).apply(&access, folder)
	return access
}

func (e entry) folder(uri string) string {
	uri = strings.TrimSuffix(uri, "/") + "/"
	if strings.HasSuffix(e.suite, "/") {
		return uri + strings.TrimPrefix(e.suite, "/")
	}
	return uri + "dists/" + e.suite + "/"
}

// firstMirror resolves the kind of URI that Debian's cloud images have.
func firstMirror(image fs.FS, uri string) string {
	if path, isList := strings.CutPrefix(uri, "mirror+file:"); isList {
		for _, line := range textfile.Lines(asimage.File(image, strings.TrimLeft(path, "/"))) {
			return strings.Fields(line.Text)[0]
		}
	}
	return uri
}

// ListPath returns where apt keeps its copy of a URL, as its URItoFileName does.
func ListPath(address string) string {
	_, rest, _ := strings.Cut(new(asimage.Access).TakeLogin(address), ":")
	rest = strings.TrimPrefix(rest, "//")
	if plain, err := url.PathUnescape(rest); err == nil {
		rest = plain
	}
	return "/var/lib/apt/lists/" + FileName(rest)
}

// FileName spells a path as apt does in the names of its lists.
func FileName(path string) string {
	var name strings.Builder
	for _, b := range []byte(path) {
		switch {
		case b == '/':
			name.WriteByte('_')
		case b <= ' ' || b >= 0x7f || strings.IndexByte(`\|{}[]<>"^~_=!@#$%&*`, b) >= 0:
			fmt.Fprintf(&name, "%%%02x", b)
		default:
			name.WriteByte(b)
		}
	}
	return name.String()
}

var oneLine = regexp.MustCompile(`^deb(?:-src)?\s+(?:\[[^\]]*\]\s*)?(\S+)\s+(\S+)([^#]*)`)

func oneLineEntries(content []byte) (entries []entry) {
	for _, line := range textfile.Lines(content) {
		if match := oneLine.FindStringSubmatch(line.Text); match != nil {
			entries = append(entries, entry{match[1], match[2], strings.Fields(match[3])})
		}
	}
	return entries
}

// isFalse is what apt's StringToBool reads as false.
var isFalse = regexp.MustCompile(`(?i)^(no|false|without|off|disable|0)$`)

func deb822Entries(content []byte) (entries []entry) {
	for stanza := range strings.SplitSeq(string(textfile.Clean(content)), "\n\n") {
		fields := map[string][]string{}
		var key string
		for line := range strings.Lines(stanza) {
			value := line
			if line[0] == '#' {
				continue
			} else if line[0] != ' ' && line[0] != '\t' {
				key, value, _ = strings.Cut(line, ":")
				key = strings.ToLower(key)
			}
			fields[key] = append(fields[key], strings.Fields(value)...)
		}
		if isFalse.MatchString(strings.Join(fields["enabled"], " ")) {
			continue
		}
		for _, uri := range fields["uris"] {
			for _, suite := range fields["suites"] {
				entries = append(entries, entry{uri, suite, fields["components"]})
			}
		}
	}
	return entries
}

// settings is what apt.conf and auth.conf say about reaching servers.
type settings struct {
	// acquire has the options below Acquire::, by their names in lower case.
	acquire map[string]string
	logins  []byte
}

var acquireOption = regexp.MustCompile(`(?im)^\s*Acquire::(\S+)\s+"([^"]*)"\s*;`)

func readSettings(image fs.FS) settings {
	s := settings{acquire: map[string]string{}}
	for _, path := range asimage.Glob(image, "/etc/apt/apt.conf.d/*", "/etc/apt/apt.conf") {
		for _, match := range acquireOption.FindAllStringSubmatch(string(asimage.File(image, path)), -1) {
			s.acquire[strings.ToLower(match[1])] = match[2]
		}
	}
	for _, path := range asimage.Glob(image, "/etc/apt/auth.conf", "/etc/apt/auth.conf.d/*.conf") {
		s.logins = append(append(s.logins, asimage.File(image, path)...), '\n')
	}
	return s
}

func (s settings) apply(access *asimage.Access, folder string) {
	target, err := url.Parse(folder)
	if err != nil {
		return
	}
	host := strings.ToLower(target.Hostname())
	https := func(name string) string {
		return cmp.Or(s.acquire["https::"+host+"::"+name], s.acquire["https::"+name])
	}
	access.CAFile, access.CertFile, access.KeyFile = https("cainfo"), https("sslcert"), https("sslkey")
	access.Insecure = isFalse.MatchString(https("verify-peer"))
	own := target.Scheme + "::proxy"
	access.Proxy = cmp.Or(s.acquire[own+"::"+host], s.acquire["http::proxy::"+host], s.acquire[own], s.acquire["http::proxy"])
	if isFalse.MatchString(access.Proxy) {
		access.Proxy = asimage.Direct
	}
	access.FindLogin(s.logins, folder)
}
