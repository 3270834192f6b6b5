package ingottool_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/fixture"
)

func TestCacheURL(t *testing.T) {
	// Without ingot-tool on PATH the command uses curl, as it does in an image.
	for name, env := range map[string][]string{"host": nil, "curl": {"PATH=/usr/bin:/bin"}} {
		t.Run(name, func(t *testing.T) { testCacheURL(t, newBuild(t, nil, "cache-url", env...)) })
	}
}

func testCacheURL(t *testing.T, b *build) {
	served := t.TempDir()
	publish := func(content string, year int) {
		fixture.Files{"file": content}.Write(t, served)
		date := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		fixture.Check(t, os.Chtimes(filepath.Join(served, "file"), date, date))
	}
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	url := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/file"
	fetch := func(args ...string) result {
		got := b.onHost(`"$TMP_HOOKS_PATH/bin/cache-url" "$@"`, args...)
		if strings.Contains(got.output, "hunter2") {
			t.Errorf("the password is in the log: %s", got.output)
		}
		return got
	}
	const dest = "new folder/the file"
	for _, step := range []struct {
		publish    string
		year       int
		args       []string
		want, says string
	}{
		{"one", 2020, []string{url, dest}, "one", "Downloaded"},
		{"two", 2020, []string{url, dest}, "one", "Using the cached copy"},
		{"two", 2020, []string{url, dest, "-f"}, "two", "Downloaded"},
		{"three", 2021, []string{url, dest}, "three", "Downloaded"},
		{"older", 2019, []string{url, dest}, "older", "Downloaded"},
		{"same date", 2019, []string{url, dest}, "same date", "Downloaded"},
		{"local", 2022, []string{"file://" + served + "/file", dest}, "local", "Downloaded"},
	} {
		publish(step.publish, step.year)
		fetch(step.args...).expect(t, 0, step.says)
		fixture.Files{dest + "=0600": step.want}.Expect(t, b.work)
	}
	fetch(url+"-missing", dest).expect(t, 44)
	fetch(url).expect(t, 1, "usage")
	b.onHost(`ls -A "new folder"; cat "$1"`, dest).expectOutput(t, "the file\nlocal")

	// mktemp leaves an empty file that is newer than the server's.
	b.onHost(`touch empty; "$TMP_HOOKS_PATH/bin/cache-url" "$1" empty >/dev/null; cat empty`, url).expectOutput(t, "local")
	b.onHost(`mkfifo pipe; timeout 20 cat pipe & "$TMP_HOOKS_PATH/bin/cache-url" "$1" pipe >/dev/null; wait`, url).expectOutput(t, "local")
}
