package cache

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

const (
	oneLine = "# deb http://off/ a main\r\ndeb [arch=amd64 signed-by=/k] http://a/debian/ one main\r\ndeb-src http://b ./\r\n"
	deb822  = "Types: deb\nURIs: http://a/debian\nsuites: one\n two\n# Suites: three\n\nURIs: http://off\nSuites: one\nEnabled: no\n\nURIs: http://off\nSuites: two\nEnabled: False\n"
)

func TestSourcesGiveTheirIndexes(t *testing.T) {
	got := append(oneLineSources([]byte(oneLine)), deb822Sources([]byte(deb822))...)
	want := []string{"http://a/debian/dists/one/", "http://b/", "http://a/debian/dists/one/", "http://a/debian/dists/two/"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzAptSources(f *testing.F) {
	f.Add([]byte(oneLine))
	f.Add([]byte(deb822))
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, url := range append(oneLineSources(content), deb822Sources(content)...) {
			if !strings.HasSuffix(url, "/") {
				t.Errorf("%q is no folder", url)
			}
		}
	})
}

func TestAnIndexChangesWithWhatAptWouldInstall(t *testing.T) {
	const release = "Suite: stable\nDate: Monday\nNotAutomatic: yes\nSHA256:\n 0123456789abcdef0123456789abcdef 7 main/binary-amd64/Packages.xz\n"
	digest := func(text string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
		defer server.Close()
		return fetchIndexDigest(server.URL)
	}
	for word, counts := range map[string]bool{"Monday": false, "stable": true, "yes": true, "0123": true} {
		if changed := digest(strings.Replace(release, word, "ffff", 1)) != digest(release); changed != counts {
			t.Errorf("with another %q, changed is %t", word, changed)
		}
	}
}
