package container

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/ingot/ingot/internal/fetch/retry"
	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
	"github.com/ingot/ingot/internal/testkit/registry"
)

func request(t *testing.T, image, arch string) Request {
	return Request{Image: image, Arch: arch, CacheDir: t.TempDir(), Policy: retry.Policy{Backoff: time.Millisecond}}
}

// pull unpacks an image into dir and returns the digest of its manifest.
func pull(ctx context.Context, req Request, dir string) (string, error) {
	img, err := Resolve(ctx, req)
	if err != nil {
		return "", err
	}
	defer img.Close()
	return img.Digest, img.Unpack(ctx, dir)
}

func wantPull(t *testing.T, req Request, arch string, manifest digest.Digest) {
	t.Helper()
	dir := t.TempDir()
	id, err := pull(t.Context(), req, dir)
	kit.Must(t, err)
	if got := kit.Outline(t, dir); got != wantTree(arch) || manifest != "" && id != manifest.String() {
		t.Errorf("%s gave %s with %q", req.Image, id, got)
	}
}

func wantFailure(t *testing.T, req Request, texts ...string) {
	t.Helper()
	_, err := pull(t.Context(), req, t.TempDir())
	t.Log(err)
	if kit.WantError(t, err, texts...); strings.Contains(fmt.Sprint(err), "s3cret") {
		t.Error("the password is in the message")
	}
}

func TestRegistry(t *testing.T) {
	r := startRegistry(t)
	p := publish(t, r.push)
	name, authFile := "docker://"+r.Host+"/base", os.Getenv("XDG_RUNTIME_DIR")+"/containers/auth.json"

	wantFailure(t, request(t, name, "amd64"), "certs.d/"+r.Host)
	r.trust()
	wantFailure(t, request(t, name, "amd64"), "password is wrong or missing")
	logIn(t, authFile, r.Host, "s3cret")
	wantFailure(t, request(t, name, "amd64"), name, "password is wrong or missing")
	logIn(t, authFile, r.Host, registry.Password)

	t.Run("names and platforms", func(t *testing.T) {
		wantPull(t, request(t, name, "x86_64"), "amd64", p.amd64.Digest)
		wantPull(t, request(t, r.Host+"/base:latest", "aarch64"), "arm64", p.arm64.Digest)
		wantPull(t, request(t, name+":remark@"+p.index.Digest.String(), "arm64"), "arm64", p.arm64.Digest)
		wantPull(t, request(t, name+"@"+p.amd64.Digest.String(), "amd64"), "amd64", p.amd64.Digest)
		wantFailure(t, request(t, name, "s390x"), "no linux/s390x platform", "linux/arm64/v8, linux/amd64")
		wantFailure(t, request(t, name+"@"+p.amd64.Digest.String(), "arm64"), "no linux/arm64 platform")
		wantFailure(t, request(t, name+"@"+digest.FromString("other").String(), "amd64"), "no image with that tag or digest")
		wantFailure(t, request(t, name+"@sha256:12", "amd64"), "digest length")
		wantFailure(t, request(t, "docker://me:s3cret@"+r.Host+"/base", "amd64"), "auth file")
	})
	t.Run("offline", func(t *testing.T) {
		req := request(t, name, "amd64")
		offline := req
		offline.Offline = true
		wantFailure(t, offline, "not in the cache")
		wantPull(t, req, "amd64", p.amd64.Digest)
		kit.Write(t, req.CacheDir+"/containers-v1/blobs/sha256/"+p.topLayer.Digest.Encoded(), "rotten")
		wantFailure(t, offline, "wrong digest")
		wantPull(t, req, "amd64", p.amd64.Digest)
		t.Setenv("REGISTRY_AUTH_FILE", t.TempDir()+"/none") // the registry would refuse now
		wantPull(t, offline, "amd64", p.amd64.Digest)
	})
	t.Run("docker's login, without a runtime directory", func(t *testing.T) {
		t.Setenv("XDG_RUNTIME_DIR", "")
		logIn(t, os.Getenv("HOME")+"/.config/containers/auth.json", "other.invalid", "s3cret")
		logIn(t, os.Getenv("HOME")+"/.docker/config.json", r.Host, registry.Password)
		wantPull(t, request(t, name, "amd64"), "amd64", p.amd64.Digest)
	})
	t.Run("mirror of a registry that is down", func(t *testing.T) {
		down := r.front(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(503); return true })
		conf := t.TempDir() + "/registries.conf"
		kit.Write(t, conf, fmt.Sprintf("[[registry]]\nlocation = %q\n[[registry.mirror]]\nlocation = %q\n", down, r.Host))
		wantFailure(t, request(t, down+"/base", "amd64"), "gave up after 6 attempts", "503")
		t.Setenv("CONTAINERS_REGISTRIES_CONF", conf)
		wantPull(t, request(t, down+"/base", "amd64"), "amd64", p.amd64.Digest)
	})
	t.Run("passing faults", func(t *testing.T) {
		var asked atomic.Int32
		flaky := r.front(func(w http.ResponseWriter, req *http.Request) bool {
			if !strings.HasSuffix(req.URL.Path, p.topLayer.Digest.String()) || asked.Add(1) > 2 {
				return false
			}
			w.Header().Set("Content-Length", fmt.Sprint(p.topLayer.Size))
			w.WriteHeader([]int{502, 200}[asked.Load()-1])
			return true
		})
		t.Setenv("REGISTRY_AUTH_FILE", t.TempDir()+"/auth.json")
		logIn(t, os.Getenv("REGISTRY_AUTH_FILE"), flaky, registry.Password)
		wantPull(t, request(t, flaky+"/base", "amd64"), "amd64", p.amd64.Digest)
	})
	r.damage(p.topLayer)
	wantFailure(t, request(t, name, "amd64"), "layer 2 of 2", "wrong digest", p.topLayer.Digest.String())
}

func TestOCILayoutAndArchive(t *testing.T) {
	dir := t.TempDir() + "/an imäge"
	p := publish(t, func(d v1.Descriptor, data []byte) {
		kit.Write(t, dir+"/blobs/sha256/"+d.Digest.Encoded(), string(data))
	})
	p.index.Annotations = map[string]string{v1.AnnotationRefName: "v1"}
	index, err := json.Marshal(document{SchemaVersion: 2, Manifests: []v1.Descriptor{p.index}})
	kit.Must(t, err)
	kit.Write(t, dir+"/index.json", string(index))
	kit.Write(t, dir+"/oci-layout", `{"imageLayoutVersion": "1.0.0"}`)
	kit.Shell(t, `tar -C "$1" -cf "$1".tar .`, dir)
	for _, name := range []string{"oci:" + dir, "oci-archive:" + dir + ".tar"} {
		for _, suffix := range []string{"", ":v1", "@" + p.arm64.Digest.String()} {
			req := request(t, name+suffix, "arm64")
			req.Offline, req.ScratchDir = true, t.TempDir()
			wantPull(t, req, "arm64", p.arm64.Digest)
			if left := kit.Outline(t, req.ScratchDir); left != "" {
				t.Errorf("left behind: %s", left)
			}
		}
		wantFailure(t, request(t, name+":v2", "arm64"), "v2")
		wantFailure(t, request(t, name+"@"+digest.FromString("other").String(), "arm64"), "check the path and the digest")
	}
	kit.Write(t, dir+"/blobs/sha256/"+p.amd64.Digest.Encoded(), "{}")
	wantFailure(t, request(t, "oci:"+dir, "amd64"), "wrong digest")
}

func TestDockerArchive(t *testing.T) {
	layer := kit.Archive(t, "etc/kept=1", "etc/arch=amd64")
	file := t.TempDir() + "/saved.tar"
	kit.Write(t, file, string(layer))
	compressed := kit.Shell(t, `gzip <"$1"`, file)
	kit.Write(t, file, string(kit.Archive(t,
		`manifest.json=[{"Config": "c.json", "RepoTags": ["base:1"], "Layers": ["l/layer.tar"]}]`,
		fmt.Sprintf(`c.json={"os": "linux", "architecture": "amd64", "rootfs": {"type": "layers", "diff_ids": [%q]}}`, digest.FromBytes(layer)),
		"l/layer.tar="+compressed)))
	wantPull(t, request(t, "docker-archive:"+file, "amd64"), "amd64", "")
	wantPull(t, request(t, "docker-archive:"+file+":base:1", "amd64"), "amd64", "")
	wantFailure(t, request(t, "docker-archive:"+file+"@"+digest.FromString("other").String(), "amd64"), "wrong digest")
}

func FuzzParseName(f *testing.F) {
	f.Add("base:1@" + digest.FromString("").String())
	f.Add("containers-storage:base")
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := parseName("docker://" + text); err == nil && (n.ref == nil || n.registry == nil) {
			t.Errorf("%q gives neither a reference nor an error", text)
		}
	})
}
