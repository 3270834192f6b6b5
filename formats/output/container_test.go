package output_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/testkit/judge"
)

// isolate keeps the user's credentials and container settings out of a test.
func isolate(t *testing.T) {
	home := t.TempDir()
	t.Setenv("REGISTRY_AUTH_FILE", home+"/config.json")
	for _, name := range []string{"HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, home)
	}
}

// wantImage has skopeo copy the image, which checks every digest.
func wantImage(t *testing.T, source string) {
	t.Helper()
	dir := t.TempDir()
	judge.Run(t, "skopeo", "--insecure-policy", "copy", "--src-tls-verify=false", source, "dir:"+dir)
	wantText(t, judge.Run(t, "skopeo", "inspect", "dir:"+dir), `"Architecture": "ppc64le"`, `"Os": "linux"`, `"Created": "2024-03-04T05:06:07Z"`)
	layer := judge.Run(t, "skopeo", "inspect", "--format", "{{index .Layers 0}}", "dir:"+dir)
	wantText(t, judge.Run(t, "tar", "-tvvf", filepath.Join(dir, strings.TrimPrefix(layer, "sha256:")), "--xattrs", "--xattrs-include=*"),
		"-rwsr-xr-x* 0/0 300000 2024-03-04 05:06 ping x: 20 security.capability", "ping6 link to ping ", "crw-rw-rw- 0/0 1,3")
}

func TestSkopeoReadsTheArchives(t *testing.T) {
	isolate(t)
	name := t.TempDir() + "/My Image"
	build(t, output.Options{Name: name, Types: []string{"docker", "oci"}, Arch: "ppc64el"}, "")
	wantImage(t, "docker-archive:"+name+".docker:my-image:latest")
	wantImage(t, "oci-archive:"+name+".oci:my-image:latest")

	build(t, output.Options{Name: name, Types: []string{"oci"}, Arch: "ppc64el", DockerTarget: "team/demo:1"}, "")
	wantImage(t, "oci-archive:"+name+".oci:team/demo:1")
}

func TestAPlainTargetGoesToTheEngine(t *testing.T) {
	isolate(t)
	dir, loaded := t.TempDir(), t.TempDir()+"/loaded"
	t.Setenv("LOADED", loaded)
	standIn(t, "docker", `test "$*" = load && cat >"$LOADED"`)
	options := output.Options{Name: dir + "/a", Types: []string{"docker"}, Arch: "ppc64el", DockerTarget: "team/demo:1"}
	_, report := build(t, options, "")
	wantFiles(t, dir)
	wantText(t, strings.Join(report.lines, "\n"), "team/demo:1 in docker")
	wantImage(t, "docker-archive:"+loaded+":team/demo:1")

	standIn(t, "docker", "echo permission denied >&2; exit 1")
	set, err := output.Plan(options)
	judge.Must(t, err)
	wantError(t, set.WriteTree(t.Context(), sampleTree(t), nil), "permission denied", "without sudo")
}

// fakeRegistry is a stand-in that holds one repository, for the user me:secret.
type fakeRegistry struct {
	sync.Mutex
	failures int // uploads still to refuse
	upload   []byte
	stored   map[string][]byte
	kind     string
}

func (f *fakeRegistry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.Lock()
	defer f.Unlock()
	body, _ := io.ReadAll(r.Body)
	name := filepath.Base(r.URL.Path)
	w.Header().Set("Location", "/v2/demo/blobs/uploads/1")
	switch user, password, _ := r.BasicAuth(); {
	case user+":"+password != "me:secret":
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodPost && f.failures > 0:
		f.failures--
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.Method == http.MethodPost, r.Method == http.MethodPatch:
		f.upload = body
		w.WriteHeader(http.StatusAccepted)
	case r.Method == http.MethodPut && r.URL.Query().Has("digest"):
		f.stored[r.URL.Query().Get("digest")] = f.upload
		w.WriteHeader(http.StatusCreated)
	case r.Method == http.MethodPut:
		f.stored[name], f.kind = body, r.Header.Get("Content-Type")
		w.WriteHeader(http.StatusCreated)
	case f.stored[name] != nil:
		w.Header().Set("Content-Type", f.kind)
		_, _ = w.Write(f.stored[name])
	case name != "v2":
		w.WriteHeader(http.StatusNotFound)
	}
}

func (f *fakeRegistry) has(name string) bool {
	f.Lock()
	defer f.Unlock()
	return f.stored[name] != nil
}

func TestPushMovesTheTagOnPublish(t *testing.T) {
	for name, kind := range map[string]string{"docker": "docker.distribution.manifest.v2", "oci": "oci.image.manifest.v1"} {
		isolate(t)
		registry := &fakeRegistry{failures: 1, stored: map[string][]byte{}}
		server := httptest.NewServer(registry)
		defer server.Close()
		host := server.Listener.Addr().String()
		options := output.Options{Name: t.TempDir() + "/a", Types: []string{name}, Arch: "ppc64le", DockerTarget: "docker://" + host + "/demo:new"}
		set, err := output.Plan(options)
		judge.Must(t, err)
		wantError(t, set.WriteTree(t.Context(), sampleTree(t), nil), options.DockerTarget)

		login := `{"auths": {"` + host + `": {"auth": "bWU6c2VjcmV0"}}}`
		judge.Must(t, os.WriteFile(os.Getenv("DOCKER_CONFIG")+"/config.json", []byte(login), 0o600))
		set, _ = written(t, options, "")
		if registry.has("new") {
			t.Error("the tag moved before Publish")
		}
		_, err = set.Publish()
		judge.Must(t, err)
		wantImage(t, options.DockerTarget)
		wantText(t, judge.Run(t, "skopeo", "inspect", "--raw", "--tls-verify=false", options.DockerTarget), kind)
	}
}

func TestContainerDiskHoldsTheDiskForKubeVirt(t *testing.T) {
	isolate(t)
	server := httptest.NewServer(&fakeRegistry{stored: map[string][]byte{}})
	defer server.Close()
	host, name, disk := server.Listener.Addr().String(), t.TempDir()+"/vm", sampleDisk(t, 1)
	judge.Must(t, os.WriteFile(os.Getenv("REGISTRY_AUTH_FILE"), []byte(`{"auths": {"`+host+`": {"auth": "bWU6c2VjcmV0"}}}`), 0o600))
	for target, source := range map[string]string{"": "oci-archive:" + name + ".containerdisk", "docker://" + host + "/demo:1": ""} {
		build(t, output.Options{Name: name, Types: []string{"containerdisk"}, DockerTarget: target}, disk)
		dir := t.TempDir()
		judge.Run(t, "skopeo", "--insecure-policy", "copy", "--src-tls-verify=false", source+target, "dir:"+dir)
		layer := judge.Run(t, "skopeo", "inspect", "--format", "{{index .Layers 0}}", "dir:"+dir)
		wantText(t, judge.Run(t, "tar", "-C", dir, "--no-same-owner", "-xvvf", filepath.Join(dir, strings.TrimPrefix(layer, "sha256:"))), "-r--r--r-- 107/107", " disk/disk.qcow2")
		judge.SameDisk(t, disk, "qcow2", dir+"/disk/disk.qcow2")
	}
}
