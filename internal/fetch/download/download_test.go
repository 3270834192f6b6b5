package download

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/fetch/retry"
	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
)

// mirror serves one file. Its faults answer the first requests instead.
type mirror struct {
	mu            sync.Mutex
	content, etag string
	modified      time.Time
	faults        []http.HandlerFunc
	statuses      []int
}

type statusNoter struct {
	http.ResponseWriter
	m *mirror
}

func (s statusNoter) WriteHeader(code int) {
	s.m.statuses = append(s.m.statuses, code)
	s.ResponseWriter.WriteHeader(code)
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.etag != "" {
		w.Header().Set("ETag", m.etag)
	}
	if len(m.faults) > 0 {
		fault := m.faults[0]
		m.faults = m.faults[1:]
		fault(w, r)
		return
	}
	if r.Method == http.MethodGet {
		w = statusNoter{w, m}
	}
	http.ServeContent(w, r, "", m.modified, strings.NewReader(m.content))
}

func (m *mirror) start(t *testing.T) Request {
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	return Request{URL: server.URL + "/f", Dest: filepath.Join(t.TempDir(), "a dir", "f"), Policy: retry.Policy{Backoff: time.Millisecond}}
}

func (m *mirror) want(t *testing.T, req Request, statuses ...int) {
	t.Helper()
	_, err := Fetch(t.Context(), req)
	kit.Must(t, err)
	m.mu.Lock()
	defer m.mu.Unlock()
	if got, _ := os.ReadFile(req.Dest); string(got) != m.content || !slices.Equal(m.statuses, statuses) {
		t.Errorf("got %q after %v, want %q after %v", got, m.statuses, m.content, statuses)
	}
	m.statuses = nil
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func drop(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "10")
	fmt.Fprint(w, "01234")
}

func TestOnlyFetchesWhatChanged(t *testing.T) {
	for _, m := range []*mirror{{etag: `"1"`}, {modified: time.Unix(1e9, 0)}} {
		m.content = "one"
		req := m.start(t)
		m.want(t, req, 200)
		m.want(t, req, 304)
		m.content, m.etag, m.modified = "two", `"2"`, time.Unix(1.1e9, 0)
		m.want(t, req, 200)
		req.URL += "-elsewhere"
		m.want(t, req, 200)
		kit.Write(t, req.Dest, "edited")
		m.want(t, req, 200)
	}
}

func TestAFileReplacedByAnOlderOne(t *testing.T) {
	for _, noRecord := range []bool{false, true} {
		m := &mirror{content: "new", modified: time.Unix(1.1e9, 0)}
		req := m.start(t)
		req.NoRecord = noRecord
		m.want(t, req, 200)
		m.content, m.modified = "old", time.Unix(1e9, 0)
		m.want(t, req, 304, 200)
		m.want(t, req, 304)
		m.content = "same date"
		m.want(t, req, 304, 200)
	}
}

func TestNoRecordLeavesOneFile(t *testing.T) {
	m := &mirror{content: "one", modified: time.Unix(1e9, 0)}
	req := m.start(t)
	req.NoRecord = true
	m.want(t, req, 200)
	m.want(t, req, 304)
	if got := kit.Outline(t, filepath.Dir(req.Dest)); got != "f=one" {
		t.Errorf("the directory holds %s", got)
	}
}

func TestSurvivesFaults(t *testing.T) {
	stall := func(w http.ResponseWriter, r *http.Request) {
		drop(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	redirect := http.RedirectHandler("/moved", http.StatusFound).ServeHTTP
	for _, c := range []struct {
		etag   string
		faults []http.HandlerFunc
		last   int
	}{
		{`"1"`, []http.HandlerFunc{status(503), status(429), redirect}, 200},
		{`"1"`, []http.HandlerFunc{drop, status(500)}, 206},
		{`"1"`, []http.HandlerFunc{stall}, 206},
		{`"1"`, []http.HandlerFunc{drop, status(416)}, 200},
		{`W/"weak"`, []http.HandlerFunc{drop}, 200},
	} {
		m := &mirror{content: "0123456789", etag: c.etag, faults: c.faults}
		req := m.start(t)
		req.Policy.Stall = time.Second
		m.want(t, req, c.last)
	}
}

func TestResumesAnEarlierRunUnlessTheFileChanged(t *testing.T) {
	for etag, last := range map[string]int{`"1"`: 206, `"2"`: 200} {
		m := &mirror{content: "0123456789", etag: `"1"`, faults: []http.HandlerFunc{drop}}
		req := m.start(t)
		req.Policy.Attempts = 1
		_, err := Fetch(t.Context(), req)
		kit.WantError(t, err, "cut off after 5 bytes")
		if _, err := os.Stat(req.Dest); err == nil {
			t.Error("half a file is at the destination")
		}
		m.etag = etag
		m.want(t, req, last)
	}
}

func TestDigestAndOffline(t *testing.T) {
	m := &mirror{content: "one"}
	req := m.start(t)
	req.Offline = true
	if _, err := Fetch(t.Context(), req); !errors.Is(err, ErrNotCached) {
		t.Errorf("offline: %v", err)
	}
	req.Offline, req.Digest = false, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("one")))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if _, err := Fetch(t.Context(), req); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	m.want(t, req, 200) // one request for all nine

	wrong := req
	wrong.Digest = "sha256:" + strings.Repeat("0", 64)
	_, err := Fetch(t.Context(), wrong)
	kit.WantError(t, err, "wrong digest", req.Digest, wrong.Digest)
	req.Offline = true
	m.want(t, req, 200) // the failed request; the good file is still there
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	req := (&mirror{faults: []http.HandlerFunc{status(404)}}).start(t)
	host := strings.TrimPrefix(req.URL, "http://")
	for i, url := range []string{"http://me:secret@" + host + "?token=secret", "https://me:secret@" + host, "http://me:secret/%@" + host} {
		req.URL = url
		_, err := Fetch(t.Context(), req)
		if err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), host) || errors.Is(err, ErrNotFound) != (i == 0) {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestFileURLs(t *testing.T) {
	dir := t.TempDir()
	kit.Write(t, dir+"/a b#c", "local")
	for _, name := range []string{"a b#c", "a%20b%23c"} {
		(&mirror{content: "local"}).want(t, Request{URL: "file://" + dir + "/" + name, Dest: t.TempDir() + "/f", Offline: true})
	}
	if _, err := Fetch(t.Context(), Request{URL: "file://" + dir + "/none", Dest: dir + "/f"}); !errors.Is(err, ErrNotFound) {
		t.Errorf("missing file: %v", err)
	}
}

func TestProgressLines(t *testing.T) {
	for setting, want := range map[string]string{"": "", "1": "\x1e" + `{"label":"a\nb","done":3,"total":3}` + "\n"} {
		t.Setenv("INGOT_PROGRESS", setting)
		var out strings.Builder
		m := &mirror{content: "one"}
		req := m.start(t)
		req.Progress = ProgressLines(&out, "a\nb")
		if m.want(t, req, 200); out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	}
}

func TestUntrustedCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewTLSServer(&mirror{})
	defer server.Close()
	_, err := Fetch(t.Context(), Request{URL: server.URL, Dest: t.TempDir() + "/f"})
	if kit.WantError(t, err, "certificate"); retry.MayPass(err) {
		t.Errorf("retried: %v", err)
	}
}

func TestOnlyASilentServerFailsTheCheck(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/silent" {
			requests.Add(1)
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	for _, url := range []string{server.URL + "/busy", "file:///mirror", "no URL"} {
		if err := CheckSilence(t.Context(), url, retry.Policy{}); err != nil {
			t.Errorf("%s: %v", url, err)
		}
	}
	err := CheckSilence(t.Context(), server.URL+"/silent?token=secret", retry.Policy{Attempts: 2, Backoff: time.Millisecond, Stall: time.Second})
	if !errors.Is(err, retry.ErrStalled) || strings.Contains(err.Error(), "secret") || requests.Load() != 2 {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}
