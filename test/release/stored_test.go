package release

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepregistry"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

// storedSteps is how many steps the sample has, in its store and in its registry.
const storedSteps = 8

// upgraded returns the site of a user of release 7ba19c8, whose files are in old/.
// testdata/stored/README.md says what they are.
func upgraded(t *testing.T) *site.Site {
	t.Parallel()
	s := site.New(t)
	archive, err := os.ReadFile("testdata/stored/7ba19c8.tar.gz")
	fixture.Check(t, err)
	s.Write("old", site.Files{"sample.tar.gz": string(archive)})
	s.Run("tar", "-C", "old", "-xf", "old/sample.tar.gz")
	fixture.Check(t, os.CopyFS(s.Path("elements"), os.DirFS("testdata/stored/elements")))
	s.Set("DIB_IMAGE_CACHE", s.Path("old/image-cache"))
	// cache-url asks even when offline. It must find its file current, and nothing else may ask.
	download, err := os.Stat(s.Path("old/image-cache/download"))
	fixture.Check(t, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/download" || r.Method == http.MethodGet && r.Header.Get("If-Modified-Since") == "" {
			t.Errorf("%s is fetched again", r.URL)
		}
		http.ServeContent(w, r, "", download.ModTime(), bytes.NewReader(make([]byte, download.Size())))
	}))
	t.Cleanup(proxy.Close)
	s.Env = append(s.Env, "http_proxy="+proxy.URL, "https_proxy="+proxy.URL, "no_proxy=")
	return s
}

// isolated runs a command with no network, where the samples' addresses lead nowhere.
func isolated(s *site.Site, args ...string) string {
	return s.Run(append([]string{"unshare", "--net", "--map-root-user"}, args...)...)
}

// checkSteps reads every step whole, and finds what the sample's hook wrote.
func checkSteps(t *testing.T, store *stepstore.Store) {
	t.Helper()
	files, made := store.List(), map[string]string{}
	for _, file := range files {
		fixture.Check(t, file.Verify())
		step, err := file.Open()
		fixture.Check(t, err)
		defer step.Close()
		diff, err := step.Diff()
		fixture.Check(t, err)
		i := slices.IndexFunc(diff.Changed, func(node snapshot.Node) bool { return node.Path == "/step" })
		if i >= 0 && len(store.Find(step.Key)) == 1 {
			into, err := os.Create(filepath.Join(t.TempDir(), "step"))
			fixture.Check(t, err)
			defer into.Close()
			fixture.Check(t, diff.Changed[i].Content.Extract(step.Pack, into))
			content, _ := os.ReadFile(into.Name())
			made[step.Step] = string(content)
		}
	}
	if len(files) != storedSteps || made["install.d/50-sample"] != "from a step\n" {
		t.Errorf("%d steps, which wrote %q", len(files), made)
	}
}

func TestStoredStepsOpen(t *testing.T) {
	s := upgraded(t)
	site.Contains(t, s.Run("ingot", "cache", "list"), "install.d/50-sample")
	site.Contains(t, s.Run("ingot", "cache", "verify"), fmt.Sprintf("Sound: %d steps", storedSteps))
	checkSteps(t, stepstore.In(s.Path("old/image-cache")))
}

func TestPushedStepsOpen(t *testing.T) {
	s := upgraded(t)
	files := http.FileServer(http.Dir(s.Path("old/registry")))
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/manifests/") {
			w.Header().Set("Content-Type", v1.MediaTypeImageManifest)
		}
		files.ServeHTTP(w, r)
	}))
	defer mock.Close()
	repository, err := stepregistry.Parse(mock.Listener.Addr().String() + "/steps")
	fixture.Check(t, err)
	pulled := stepstore.In(t.TempDir())
	for _, file := range stepstore.In(s.Path("old/image-cache")).List() {
		key, _, _ := strings.Cut(filepath.Base(file.Path), "-")
		_, err := repository.Pull(t.Context(), key, func(*stepstore.Record) bool { return true }, pulled)
		fixture.Check(t, err)
	}
	checkSteps(t, pulled)
}

func TestCachedBasesOpen(t *testing.T) {
	for element, variables := range map[string][]string{
		"from-container":   {"DIB_CONTAINER_IMAGE=registry.invalid:5000/base:1"},
		"from-cloud-image": {"DIB_CLOUD_IMAGES=http://files.invalid", "BASE_IMAGE_FILE=base.tar.gz", "DIB_CLOUD_IMAGE_SUMS=SHA256SUMS"},
	} {
		t.Run(element, func(t *testing.T) {
			s := upgraded(t)
			s.Env = append(s.Env, variables...)
			s.Build("--offline", "-n", "-t", "tar", element)
			site.Contains(t, s.Run("tar", "-xOf", "image.tar", "./base"), "from a base")
		})
	}
}

func TestDownloadsSourcesAndLockOpen(t *testing.T) {
	s := upgraded(t)
	build := []string{"disk-image-create", "--offline", "-n", "-t", "tar", "--lock", "old/sample.lock", "tiny", "sample"}
	s.Run(build...)
	site.Contains(t, s.Run("tar", "-xOf", "image.tar", "./download", "./opt/file", "./opt/git/content", "./opt/tar/content"),
		"from a download", "from a file", "from git", "from an archive")

	s.Set("SAMPLE_VERSION", "1.1")
	output, _ := s.Try(build...)
	site.Contains(t, output, "1.1 is installed, but 1.0 is locked")
}

func TestRecordOpens(t *testing.T) {
	s := upgraded(t)
	s.Set("SAMPLE_VERSION", "1.1")
	s.Build("--offline", "-n", "-t", "tar", "tiny", "sample")
	output, _ := s.Try("ingot", "diff", "old/sample.d", "image.d")
	site.Contains(t, output, "1.0", "1.1", "/var/lib/dpkg/status")
	if strings.Contains(output, "/opt/file") {
		t.Errorf("an equal file differs:\n%s", output)
	}
}

// fields adds the path and the type of each value in a JSON document.
func fields(found map[string]bool, path string, value any) {
	found[fmt.Sprintf("%s %T", path, value)] = true
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			fields(found, path+"."+name, member)
		}
	case []any:
		for _, item := range value {
			fields(found, path+"[]", item)
		}
	}
}

// Programs read these documents, so a field may be added but never lost or retyped.
func TestPlanAndRecordKeepTheirFields(t *testing.T) {
	s := upgraded(t)
	s.Run("sh", "-c", "ingot plan --json -a amd64 debian-minimal vm >plan.json")
	s.Build("--offline", "-n", "-t", "tar", "-o", "sample", "tiny", "sample")
	for _, name := range []string{"plan.json", "sample.d/build.json"} {
		read := func(path string) (found map[string]bool, format any) {
			var document map[string]any
			fixture.Check(t, json.Unmarshal([]byte(s.Read(path)), &document))
			found = map[string]bool{}
			fields(found, "", document)
			return found, document["format"]
		}
		old, oldFormat := read("old/" + name)
		now, format := read(name)
		if format != oldFormat {
			t.Errorf("%s has format %v, and had %v", name, format, oldFormat)
		}
		for field := range old {
			if !now[field] && !strings.HasPrefix(field, ".inputs.variables.") {
				t.Errorf("%s has lost %s", name, field)
			}
		}
	}
}

func TestAgentStateOpens(t *testing.T) {
	s := upgraded(t)
	s.Set("HEAT_SHELL_CONFIG", s.Path("old/node/heat-config"))
	s.Set("HEAT_CONFIG_DEPLOYED", s.Path("old/node/deployed"))
	s.Set("HEAT_CONFIG_DEPLOYED_OLD", s.Path("old/none"))
	// The list of collected files has absolute paths, and the sample has moved.
	s.Run("sed", "-i", "s,/tmp/sample/out,"+s.Path("old")+",", "old/node/cache/os_config_files.json")
	output := isolated(s, "ingot-agent", "status", "--cachedir", "old/node/cache", "--config-file", "/dev/null", "--json")
	var status struct {
		Sources     []struct{ Name string }
		Deployments []struct{ ID, State string }
		Owed        []struct{ Subject, Destination string } `json:"signals_owed"`
	}
	fixture.Check(t, json.Unmarshal([]byte(output), &status))
	const want = "{[{request}] [{done succeeded} {owed succeeded}] [{owed http://files.invalid/signal/owed}]}"
	if got := fmt.Sprint(status); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	site.Contains(t, isolated(s, "os-apply-config", "--metadata", "old/node/cache/request.json", "--key", "word", "--type", "raw"), "from Heat")
}

func TestNetworkJournalOpens(t *testing.T) {
	s := upgraded(t)
	const interfaces, before = "old/node/root/etc/network/interfaces", "auto lo\niface lo inet loopback\n"
	if s.Read(interfaces) == before {
		t.Fatal("there is nothing to undo")
	}
	isolated(s, "os-net-config", "--recover", "--root-dir", s.Path("old/node/root"))
	if got := s.Read(interfaces); got != before {
		t.Errorf("the file is now:\n%s", got)
	}
}
