package aptrepo

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	oneLineFile = "# deb http://off/ a main\r\ndeb [arch=amd64 signed-by=/k] http://u:p@a:81/my_repo/ one main # old\r\ndeb-src http://b ./\r\ndeb file:/x ./\n"
	deb822File  = "Types: deb\nURIs: https://c/debian\nsuites: one\n two\n# Suites: three\nComponents: main\n\nURIs: http://off\nSuites: one\nEnabled: no\n\n" +
		"URIs: mirror+file:///etc/apt/mirrors/d.list\nSuites: one\n"
)

func image(oneLine, deb822 string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		"sources.list": oneLine, "sources.list.d/a.sources": deb822, "mirrors/d.list": "http://d/debian\n",
		"auth.conf.d/c.conf": "machine c/other login no password no\nmachine c/debian\nlogin me\npassword mine\nmachine c login later",
		"apt.conf.d/proxy":   "Acquire::http::Proxy \"http://proxy\";\nAcquire::http::Proxy::b \"DIRECT\";\n// Acquire::https::Proxy \"off\";",
	} {
		files["etc/apt/"+name] = &fstest.MapFile{Data: []byte(content)}
	}
	return files
}

func TestSources(t *testing.T) {
	var got string
	for _, s := range Sources(image(oneLineFile, deb822File)) {
		got += fmt.Sprintln(s.Folder, strings.TrimPrefix(s.Lists, "/var/lib/apt/lists/"), s.Components, s.Access.User+":"+s.Access.Password, s.Access.Proxy)
	}
	const want = `http://a:81/my_repo/dists/one/ a:81_my%5frepo_dists_one_ [main] u:p http://proxy
http://b/ b_._ [] : DIRECT
https://c/debian/dists/one/ c_debian_dists_one_ [main] me:mine http://proxy
https://c/debian/dists/two/ c_debian_dists_two_ [main] me:mine http://proxy
http://d/debian/dists/one/ _etc_apt_mirrors_d.list_dists_one_ [] : http://proxy
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func FuzzSources(f *testing.F) {
	f.Add(oneLineFile)
	f.Add(deb822File)
	f.Fuzz(func(t *testing.T, content string) {
		for _, source := range Sources(image(content, content)) {
			if strings.Contains(strings.TrimPrefix(source.Lists, "/var/lib/apt/lists/"), "/") {
				t.Errorf("%q is outside apt's folder", source.Lists)
			}
		}
	})
}

func TestAnIndexChangesWithWhatAptWouldInstall(t *testing.T) {
	const release = "Suite: stable\nDate: Monday\nNotAutomatic: yes\nSHA256:\n 0123456789abcdef0123456789abcdef 7 main/binary-amd64/Packages.xz\n"
	before, err := parseRelease([]byte(release))
	if err != nil {
		t.Fatal(err)
	}
	for word, counts := range map[string]bool{"Monday": false, "stable": true, "yes": true, "0123": true} {
		if after, _ := parseRelease([]byte(strings.Replace(release, word, "ffff", 1))); (after.Digest != before.Digest) != counts {
			t.Errorf("another %q must count: %t", word, counts)
		}
	}
}
