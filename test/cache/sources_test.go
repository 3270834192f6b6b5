package cache_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestAGitSourceRepository(t *testing.T) {
	s := hookSite(t, "cat /opt/code/file >/result")
	s.Element("mine", site.Files{"element-deps": "source-repositories", "source-repository-code": "code git /opt/code " + s.Path("code")})
	commit := func(text string) {
		s.Write("code", site.Files{"file": text})
		s.Run("sh", "-ec", "cd code; git init -qb master; git add .; git -c user.name=t -c user.email=t@test commit -qm next")
	}
	commit("old")
	build(s)
	// Until then, the cache would take the first build's file times for the second's.
	time.Sleep(2 * time.Second)
	build(s)
	s.Verdicts("image").NoneRanInImage()
	commit("new")
	build(s)
	want(t, s, "new")
}

func TestASourceFileThatIsRolledBack(t *testing.T) {
	s := hookSite(t, "cat /opt/file >/result")
	server := httptest.NewServer(http.FileServer(http.Dir(s.Path("served"))))
	defer server.Close()
	s.Element("mine", site.Files{"element-deps": "source-repositories", "source-repository-file": "file file /opt/file " + server.URL + "/file"})
	for _, year := range []string{"2021", "2020"} {
		s.Write("served", site.Files{"file": year})
		s.Run("touch", "-d", year+"-01-01", "served/file")
		build(s)
		want(t, s, year)
	}
	build(s)
	s.Verdicts("image").NoneRanInImage()
}

func TestPipCache(t *testing.T) {
	s := hookSite(t, `cat "$PIP_DOWNLOAD_CACHE"/own/* >/result`)
	s.Set("DIB_IMAGE_CACHE", s.Path("cache"))
	s.Write("cache/pip", site.Files{"own/a.whl": "old"})
	build(s, "pip-cache")
	s.Write("cache/pip", site.Files{"http-v2/a/b/page": "from another build", "wheels/0f/a/b.whl": "too", "selfcheck/state": "too"})
	build(s, "pip-cache")
	s.Verdicts("image").NoneRanInImage()
	s.Write("cache/pip", site.Files{"own/a.whl": "new"})
	build(s, "pip-cache")
	want(t, s, "new")
}
