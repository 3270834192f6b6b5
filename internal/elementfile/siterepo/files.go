package siterepo

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// Paths are where a repository's files go in the image.
type Paths struct{ Source, Key, Password, Pin string }

// Paths returns the same places whether or not the repository needs each.
func (r Repository) Paths() Paths {
	name := "site-" + r.Name
	if r.Type == Apt {
		return Paths{
			Source: "/etc/apt/sources.list.d/" + name + ".sources", Key: "/etc/apt/keyrings/" + name + ".asc",
			Password: "/etc/apt/auth.conf.d/" + name + ".conf", Pin: "/etc/apt/preferences.d/" + name + ".pref",
		}
	}
	return Paths{
		Source: "/etc/yum.repos.d/" + name + ".repo", Key: "/etc/pki/rpm-gpg/RPM-GPG-KEY-" + name,
		Password: "/etc/dnf/vars/" + r.dnfVariable(),
	}
}

func (r Repository) dnfVariable() string {
	return "site_" + strings.ReplaceAll(r.Name, "-", "_") + "_password"
}

// Source returns the file that tells the package manager of the repository.
func (r Repository) Source() string {
	var text strings.Builder
	line := func(wanted bool, format string, args ...any) {
		if wanted {
			fmt.Fprintf(&text, format+"\n", args...)
		}
	}
	if r.Type == Apt {
		line(true, "Types: deb\nURIs: %s\nSuites: %s", r.URL, strings.Join(r.Suites, " "))
		line(r.Components != nil, "Components: %s", strings.Join(r.Components, " "))
		line(!r.Unsigned, "Signed-By: %s", r.Paths().Key)
		line(r.Unsigned, "Trusted: yes")
		return text.String()
	}
	line(true, "[site-%s]\nname=%[1]s\nbaseurl=%s\nenabled=1", r.Name, r.URL)
	// Fedora would pass over a repository that refuses the build.
	line(!r.Keep, "skip_if_unavailable=0")
	line(!r.Unsigned, "gpgcheck=1\ngpgkey=file://%s", r.Paths().Key)
	line(r.Unsigned, "gpgcheck=0")
	line(r.Priority != "", "priority=%s", r.Priority)
	line(r.Username != "", "username=%s\npassword=$%s", r.Username, r.dnfVariable())
	return text.String()
}

// Pin returns apt's preferences for the repository, if it has any.
func (r Repository) Pin() string {
	if r.Type != Apt || r.Priority == "" {
		return ""
	}
	return fmt.Sprintf("Package: *\nPin: origin %q\nPin-Priority: %s\n", r.address().Hostname(), r.Priority)
}

// Login returns the file that gives the package manager the password.
func (r Repository) Login(password string) (string, error) {
	switch {
	case strings.ContainsFunc(password, unicode.IsControl):
		return "", errors.New("the password must be one line")
	case r.Type == Dnf:
		return password + "\n", nil
	case strings.Contains(r.Username+password, " "):
		return "", errors.New("apt cannot use a user's name or password that has a space")
	}
	return fmt.Sprintf("machine %s login %s password %s\n", strings.TrimSuffix(r.URL, "/"), r.Username, password), nil
}

// ListsPrefix is how the names of apt's downloaded lists for the repository start.
func (r Repository) ListsPrefix() string {
	address := r.address()
	return strings.NewReplacer("/", "_", "_", "%5f", "~", "%7e").Replace(address.Host + strings.TrimSuffix(address.Path, "/") + "/")
}

func (r Repository) address() *url.URL {
	address, _ := url.Parse(r.URL) // Parse has checked it.
	return address
}
