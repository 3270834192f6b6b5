package container

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	kit "github.com/ingot/ingot/internal/read/unpack/unpacktest"
	"github.com/ingot/ingot/internal/testkit/registry"
)

// TestMain hides the caller's settings. containers/image reads HOME only once.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"XDG_CONFIG_HOME", "DOCKER_CONFIG", "REGISTRY_AUTH_FILE", "CONTAINERS_REGISTRIES_CONF"} {
		os.Unsetenv(name)
	}
	os.Setenv("HOME", home)
	os.Setenv("XDG_RUNTIME_DIR", home)
	m.Run()
}

// server is a registry that a test fills and damages.
type server struct {
	registry.Server
	t *testing.T
}

func startRegistry(t *testing.T) *server { return &server{*registry.Start(t), t} }

func (r *server) trust() {
	kit.Write(r.t, filepath.Join(os.Getenv("HOME"), ".config/containers/certs.d", r.Host, "ca.crt"), r.Certificate)
}

func logIn(t *testing.T, file, host, password string) {
	kit.Write(t, file, registry.AuthFile(host, password))
	t.Cleanup(func() { os.Remove(file) })
}

// front returns the host of a proxy, which answers by itself while fault says so.
func (r *server) front(fault func(http.ResponseWriter, *http.Request) bool) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: r.Host})
	proxy.Transport = r.Client.Transport
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !fault(w, req) {
			proxy.ServeHTTP(w, req)
		}
	}))
	r.t.Cleanup(server.Close)
	front := *r
	front.Host = server.Listener.Addr().String()
	front.trust()
	return front.Host
}

func (r *server) send(method, url, mediaType string, body []byte) (location string) {
	req, err := http.NewRequest(method, url, bytes.NewReader(body))
	kit.Must(r.t, err)
	req.SetBasicAuth(registry.User, registry.Password)
	req.Header.Set("Content-Type", mediaType)
	resp, err := r.Client.Do(req)
	kit.Must(r.t, err)
	defer resp.Body.Close()
	if resp.StatusCode > 299 {
		r.t.Fatalf("%s %s: %s", method, url, resp.Status)
	}
	return resp.Header.Get("Location")
}

// push stores a blob in the repository "base", and tags an index "latest".
func (r *server) push(d v1.Descriptor, data []byte) {
	base := "https://" + r.Host + "/v2/base/"
	switch d.MediaType {
	case v1.MediaTypeImageIndex:
		r.send("PUT", base+"manifests/latest", d.MediaType, data)
	case v1.MediaTypeImageManifest:
		r.send("PUT", base+"manifests/"+d.Digest.String(), d.MediaType, data)
	default:
		r.send("PUT", r.send("POST", base+"blobs/uploads/", "", nil)+"&digest="+d.Digest.String(), "application/octet-stream", data)
	}
}

// published is an index of two platforms, each with two layers.
type published struct{ index, amd64, arm64, topLayer v1.Descriptor }

func wantTree(arch string) string { return "etc/ etc/arch=" + arch + " etc/kept=1" }

func publish(t *testing.T, store func(v1.Descriptor, []byte)) (p published) {
	put := func(mediaType string, data []byte) v1.Descriptor {
		d := v1.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(data), Size: int64(len(data))}
		store(d, data)
		return d
	}
	putJSON := func(mediaType string, fields map[string]any) v1.Descriptor {
		fields["schemaVersion"], fields["mediaType"] = 2, mediaType
		data, err := json.Marshal(fields)
		kit.Must(t, err)
		return put(mediaType, data)
	}
	plain := filepath.Join(t.TempDir(), "layer")
	kit.Write(t, plain, string(kit.Archive(t, "etc/", "etc/kept=1", "gone/a=1")))
	lower := put(v1.MediaTypeImageLayerGzip, []byte(kit.Shell(t, `gzip <"$1"`, plain)))
	image := func(arch string, platform v1.Platform) v1.Descriptor {
		p.topLayer = put(v1.MediaTypeImageLayer, kit.Archive(t, ".wh.gone=", "etc/arch="+arch))
		config := putJSON(v1.MediaTypeImageConfig, map[string]any{"os": "linux", "architecture": arch})
		d := putJSON(v1.MediaTypeImageManifest, map[string]any{"config": config, "layers": []v1.Descriptor{lower, p.topLayer}})
		d.Platform = &platform
		return d
	}
	p.arm64 = image("arm64", v1.Platform{OS: "linux", Architecture: "arm64", Variant: "v8"})
	p.amd64 = image("amd64", v1.Platform{OS: "linux", Architecture: "amd64"})
	p.index = putJSON(v1.MediaTypeImageIndex, map[string]any{"manifests": []v1.Descriptor{p.arm64, p.amd64}})
	return p
}

func (r *server) damage(d v1.Descriptor) {
	hex := d.Digest.Encoded()
	kit.Write(r.t, filepath.Join(r.Dir, "data/docker/registry/v2/blobs/sha256", hex[:2], hex, "data"), strings.Repeat("x", int(d.Size)))
}
