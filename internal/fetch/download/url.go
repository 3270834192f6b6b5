package download

import (
	"net/url"
	"os"
	"strings"
)

// Redact returns a URL fit for a log: without user, password or query.
func Redact(raw string) string {
	scheme, rest, ok := strings.Cut(raw, "://")
	if !ok || scheme == "file" {
		return raw
	}
	if u, err := url.Parse(raw); err == nil {
		u.User, u.RawQuery, u.Fragment = nil, "", ""
		return u.String()
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
	return scheme + "://" + rest
}

// LocalPath returns the path that a file:// URL names. Scripts paste paths
// into such URLs unescaped, so a file of exactly that name wins.
func LocalPath(raw string) (path string, ok bool) {
	if path, ok = strings.CutPrefix(raw, "file://"); !ok {
		return "", false
	}
	if strings.HasPrefix(path, "localhost/") {
		path = strings.TrimPrefix(path, "localhost")
	}
	if _, err := os.Stat(path); err != nil {
		if decoded, err := url.PathUnescape(path); err == nil {
			return decoded, true
		}
	}
	return path, true
}
