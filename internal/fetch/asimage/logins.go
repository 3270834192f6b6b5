package asimage

import (
	"net/url"
	"strings"
)

// TakeLogin returns a URL without its user and password, which it keeps.
func (a *Access) TakeLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	a.User = parsed.User.Username()
	a.Password, _ = parsed.User.Password()
	parsed.User = nil
	return parsed.String()
}

// FindLogin takes the first login for a URL from the text of a .netrc, unless
// there is one already. As in apt's auth.conf, a machine may have a scheme, a
// port and a path.
func (a *Access) FindLogin(netrc []byte, address string) {
	target, err := url.Parse(address)
	if err != nil || a.User != "" || a.Password != "" {
		return
	}
	words, matched := strings.Fields(string(netrc)), false
	for i := 0; i+1 < len(words); i++ {
		switch word, value := words[i], strings.Trim(words[i+1], `"`); {
		case word == "machine" && matched:
			return
		case word == "machine":
			matched = covers(value, target)
		case word == "login" && matched:
			a.User = value
		case word == "password" && matched:
			a.Password = value
		default:
			continue
		}
		i++
	}
}

func covers(machine string, target *url.URL) bool {
	if !strings.Contains(machine, "://") {
		machine = target.Scheme + "://" + machine
	}
	scope, err := url.Parse(machine)
	return err == nil && scope.Scheme == target.Scheme && scope.Hostname() == target.Hostname() &&
		(scope.Port() == "" || scope.Port() == target.Port()) && strings.HasPrefix(target.Path, scope.Path)
}
