package cache_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/registry"
	"github.com/ingot/ingot/internal/testkit/site"
)

const secretText = "the element's secret"

// runner is a fresh machine that may use the registry.
func runner(t *testing.T, server *registry.Server, password string) *site.Site {
	s := site.New(t)
	s.Element("mine", site.Files{"install.d/50-mine": site.Hook(`cat /tmp/in_target.d/data/value >/result`), "data/value": secretText})
	s.Write("home/.docker", site.Files{"config.json": registry.AuthFile(server.Host, password)})
	return s
}

func TestAFreshRunnerStartsWarm(t *testing.T) {
	t.Parallel()
	server := registry.Start(t)
	repository := server.Host + "/team/cache"
	from, to := "--cache-from="+repository, "--cache-to="+repository

	// The tiny base is itself a third party's hook, so nothing is shareable.
	first := runner(t, server, registry.Password)
	site.Contains(t, build(first, from, to), "pushed 0 of 0")
	site.Contains(t, build(first, from, to, "--cache-push-all"), "pushed 2 of 2")
	site.Contains(t, build(first, from, to, "--cache-push-all"), "pushed 0 of 2")
	first.Element("mine", site.Files{"data/value": "another value"})
	site.Contains(t, build(first, from, to, "--cache-push-all"), "pushed 1 of 2")

	// Both results under the one key are kept.
	second := runner(t, server, registry.Password)
	site.Contains(t, build(second, from), "50-mine: fetched from "+repository)
	second.Verdicts("image").Cached(mine)
	want(t, second, secretText)
	second.Element("mine", site.Files{"data/value": "another value"})
	site.Contains(t, build(second, from), "50-mine: fetched from "+repository)
	second.Verdicts("image").Cached(mine)
	want(t, second, "another value")
	second.Element("mine", site.Files{"data/value": "a third value"})
	if log := build(second, from); strings.Contains(log, "fetched") {
		t.Errorf("a result of no use was fetched:\n%s", log)
	}

	stranger := runner(t, server, "wrong password")
	site.Contains(t, build(stranger, from, to, "--cache-push-all"),
		"--cache-from "+repository+" is not used any further", "--cache-to "+repository+" failed", "password is wrong or missing")
	want(t, stranger, secretText)
}

func TestOnlyStepsThatHoldNothingOfTheUsersArePushed(t *testing.T) {
	t.Parallel()
	server := registry.Start(t)
	s := runner(t, server, registry.Password)
	// A built-in base, where tiny is a third party's.
	s.Element("as-debian", site.Files{"post-install.d/10-release": site.Hook(`printf 'ID=debian\nVERSION_CODENAME=bookworm\n' >/etc/os-release; mkdir -p /etc/apt/apt.conf.d`)})
	s.Build("-n", "-t", "oci", "-o", "base", "tiny", "as-debian")
	s.Set("DIB_CONTAINER_IMAGE", "oci-archive:"+s.Path("base.oci"))
	s.Element("built-in-base", site.Files{"element-deps": "container-base\ninstall-bin\n", "element-provides": "operating-system\n"})
	push := func(repository string) string {
		return s.Build("-n", "-t", "tar", "built-in-base", "mine", "--cache-to", server.Host+"/"+repository)
	}
	site.Contains(t, push("plain"), "pushed 2 of 2")
	// A credential that no step reads keeps none from being shared.
	s.Set("OS_PASSWORD", "hunter2")
	s.Set("https_proxy", "http://user:hunter2@proxy.example:3128")
	site.Contains(t, push("with-credential"), "pushed 2 of 2")
	// local-config writes the proxy into the image.
	s.Element("built-in-base", site.Files{"element-deps": "container-base\ninstall-bin\nlocal-config\n"})
	site.Contains(t, push("with-proxy"), "pushed 2 of 2")

	blobs, err := filepath.Glob(server.Dir + "/data/docker/registry/v2/blobs/sha256/*/*/data")
	if err != nil || len(blobs) == 0 {
		t.Fatalf("no blobs: %v", err)
	}
	content, err := exec.Command("zstdcat", append([]string{"--force"}, blobs...)...).Output()
	if err != nil || !bytes.Contains(content, []byte("VERSION_CODENAME")) || bytes.Contains(content, []byte(secretText)) || bytes.Contains(content, []byte("hunter2")) {
		t.Errorf("the registry lacks the base or holds a secret (%v)", err)
	}
}

func TestARepositoryMustNameItsRegistry(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	output, status := s.Try("disk-image-create", "-n", "tiny", "--cache-to", "team/cache", "--cache-from", "user:hunter2@example.com/cache")
	site.Contains(t, output, `--cache-to (INGOT_CACHE_TO): "team/cache" is not HOST/REPOSITORY`, "neither a digest nor a password")
	if status == 0 || strings.Contains(output, "hunter2") {
		t.Errorf("status %d:\n%s", status, output)
	}
}
