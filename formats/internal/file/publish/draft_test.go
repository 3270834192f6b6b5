package publish

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/judge"
)

func hiddenDraft(t *testing.T, path, content string) *Draft {
	d, err := createHidden(path)
	judge.Must(t, err)
	t.Cleanup(d.Discard)
	_, err = d.File.WriteString(content)
	judge.Must(t, err)
	return d
}

func TestHiddenDraftsKeepEveryOlderImage(t *testing.T) {
	dir := t.TempDir()
	policy := Policy{Suffixes: []string{".md5"}, Now: time.Date(2024, 1, 2, 3, 4, 59, 0, time.UTC), Renamed: func(string) {}}
	for _, content := range []string{"1", "2", "3"} {
		image := Image{hiddenDraft(t, dir+"/a.raw", content), []*Draft{hiddenDraft(t, dir+"/a.raw.md5", content)}}
		_, err := Commit(dir, []Image{image}, nil, policy)
		judge.Must(t, err)
		image.Discard()
	}
	for name, want := range map[string]string{"a-2024.01.02-03.04.59.raw": "11", "a-2024.01.02-03.05.00.raw": "22", "a.raw": "33"} {
		if got := string(judge.Read(t, dir+"/"+name)) + string(judge.Read(t, dir+"/"+name+".md5")); got != want {
			t.Errorf("%s and its sum hold %s, want %s", name, got, want)
		}
	}
	if all, _ := filepath.Glob(dir + "/*"); len(all) != 6 {
		t.Errorf("the folder holds %q", all)
	}
}

func TestOnlyAbandonedDraftsAreSwept(t *testing.T) {
	path := t.TempDir() + "/a.raw"
	live, abandoned := hiddenDraft(t, path, "live"), hiddenDraft(t, path, "abandoned")
	abandoned.File.Close() // as the end of its process would
	next, err := Create(path)
	judge.Must(t, err)
	next.Discard()
	if !exists(live.hidden) || exists(abandoned.hidden) {
		t.Errorf("live remains: %t, abandoned remains: %t", exists(live.hidden), exists(abandoned.hidden))
	}
}
