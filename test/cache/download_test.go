package cache_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/site"
)

const password = "a-password-of-the-site"

// serve starts a web server for the site's folder www. Below /tagged it gives
// strong validators, below /private it wants a password, and /git is git's own.
func serve(t *testing.T, s *site.Site, start func(http.Handler) *httptest.Server) *httptest.Server {
	s.Write("www", site.Files{"gitconfig": "[safe]\ndirectory = *\n"})
	files := http.FileServer(http.Dir(s.Path("www")))
	git := &cgi.Handler{Path: "/usr/lib/git-core/git-http-backend", Env: []string{
		"GIT_PROJECT_ROOT=" + s.Path("www"), "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_GLOBAL=" + s.Path("www/gitconfig"),
	}}
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Two versions of a file may have the same second.
		r.Header.Del("If-Modified-Since")
		switch _, given, _ := r.BasicAuth(); strings.Split(r.URL.Path, "/")[1] {
		case "git":
			git.ServeHTTP(w, r)
			return
		case "tagged":
			content, _ := os.ReadFile(s.Path("www" + r.URL.Path))
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		case "private":
			if given != password {
				w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func hasNoPassword(t *testing.T, s *site.Site) {
	t.Helper()
	if found, _ := s.Try("grep", "-rl", password, "home/.cache", "image.d"); found != "" {
		t.Errorf("the password is in %s", found)
	}
}

func TestADownloadRunsAgainOnlyIfTheAnswerHasChanged(t *testing.T) {
	for path, command := range map[string]string{
		"/tagged/file":  `curl -fsSLo /result "$SERVER/tagged/file"`,
		"/private/file": `wget -qO /result --user site --password "$SITE_PASSWORD" "$SERVER/private/file"`,
	} {
		t.Run(command[:4], func(t *testing.T) {
			s := hookSite(t, command)
			server := serve(t, s, httptest.NewServer)
			s.Env = append(s.Env, "TINY_PROGRAMS="+command[:4], "SERVER="+server.URL, "SITE_PASSWORD="+password)
			s.Write("www", site.Files{path: "old"})
			build(s)
			s.Write("www", site.Files{"other": "new"})
			verdicts(s).NoneRanInImage()

			s.Write("www", site.Files{path: "new"})
			verdicts(s).Ran(mine, buildrecord.RemoteChanged, server.URL+path)
			want(t, s, "new")
			hasNoPassword(t, s)

			server.Close()
			verdicts(s, "--offline").NoneRanInImage()
		})
	}
}

func TestAPostIsNeverSentTwiceByAProbe(t *testing.T) {
	s := hookSite(t, `curl -fsS -d word "$SERVER" >/result`)
	requests := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { requests++; fmt.Fprint(w, requests) }))
	defer server.Close()
	s.Env = append(s.Env, "TINY_PROGRAMS=curl", "SERVER="+server.URL)
	build(s)
	verdicts(s).Ran(mine, buildrecord.Downloaded, "curl")
	want(t, s, "2")
}

func TestACloneRunsAgainOnlyIfTheRefsHaveChanged(t *testing.T) {
	s := hookSite(t, `mkdir -p /usr/lib/git-core; ln -s /usr/bin/git /usr/bin/git-remote-http /usr/lib/git-core
		git clone -q --template= "$SERVER/git/.git" /clone; cp /clone/file /result`)
	server := serve(t, s, httptest.NewServer)
	s.Env = append(s.Env, "TINY_PROGRAMS=git /usr/lib/git-core/git-remote-http", "SERVER="+server.URL)
	commit := func(content string) {
		s.Write("www/git", site.Files{"file": content})
		s.Run("sh", "-ec", "cd www/git; git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm test")
	}
	commit("old")
	build(s)
	s.Run("git", "-C", "www/git", "update-ref", "refs/pull/1/head", "HEAD")
	verdicts(s).NoneRanInImage()

	commit("new")
	verdicts(s).Ran(mine, buildrecord.RemoteChanged, server.URL+"/git/.git")
	want(t, s, "new")
}
