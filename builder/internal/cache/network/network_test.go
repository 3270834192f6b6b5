package network

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/fetch/dnfrepo"
	"github.com/ingot/ingot/internal/text/secret"
)

func newStep(files map[string]string, text string, env ...string) *Step {
	image := fstest.MapFS{}
	for name, content := range files {
		image[name] = &fstest.MapFile{Data: []byte(content)}
	}
	step := &Step{Image: image, InImage: true, Text: text, Env: map[string]string{"INGOT_ARCH": "amd64"}, Secrets: new(secret.Mask)}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		step.Env[name] = value
	}
	step.Secrets.Learn(env)
	return step
}

func TestWhatEachCommandLineReads(t *testing.T) {
	step := newStep(map[string]string{
		"etc/os-release":         "VERSION_ID=9.4\n",
		"etc/yum.repos.d/a.repo": "[base]\nbaseurl=http://r/$releasever/$basearch\n[extra]\nenabled=0\nmetalink=http://m/?r=x\n",
		"etc/apt/sources.list":   "deb http://a/debian one main\n",
	}, "")
	const base, unclaimed = "http://r/9/x86_64/repodata/repomd.xml", ""
	const helper = "/usr/lib/git-core/git-remote-https origin https://g/r < git remote-https origin https://g/r < "
	for line, want := range map[string]string{
		"curl -fsSLo /out http://h/a":                       "http://h/a",
		"curl -o/out --retry 3 --url http://h/a http://h/b": "http://h/a http://h/b",
		"curl -w %{http_code} -X GET http://u:p@h/a":        "http://h/a",
		"qemu-aarch64-static /usr/bin/curl curl http://h/a": "http://h/a",
		"wget -nv -qO- --tries=3 https://h/a?v=1":           "https://h/a?v=1",
		"curl -X POST http://h/a":                           unclaimed,
		"curl -sd x=1 http://h/a":                           unclaimed,
		"curl -I http://h/a":                                unclaimed,
		"curl -Lw %{url_effective} http://h/a":              unclaimed,
		"curl http://h/{a,b}":                               unclaimed,
		"curl ftp://h/a":                                    unclaimed,
		"wget -r http://h/":                                 unclaimed,
		"wget --post-data=x http://h/":                      unclaimed,
		"/usr/bin/python3 /usr/bin/pip install x":           unclaimed,

		"/usr/bin/python3 -s /usr/bin/dnf -y install x":     base,
		"dnf5 --enablerepo ext* install x":                  base + " http://m/?r=x",
		"yum --disablerepo=* --enablerepo=extra install x":  "http://m/?r=x",
		"dnf --repo=extra install http://h/x.rpm":           "http://h/x.rpm http://m/?r=x",
		"dnf --releasever=10 upgrade":                       "http://r/10/x86_64/repodata/repomd.xml",
		"dnf --repofrompath=a,http://h install x":           unclaimed,
		"dnf --setopt=base.baseurl=http://h install x":      unclaimed,
		"/usr/lib/apt/methods/http < apt-get update":        "http://a/debian/dists/one/",
		"/usr/lib/apt/methods/http < apt-helper download x": unclaimed,

		helper + "git clone https://g/r": "https://g/r",
		helper + "git push origin":       unclaimed,
		"git clone git://g/r dir":        "git://g/r",
	} {
		commands := append(strings.Split(line, " < "), "sh", "sh")
		connection := chroot.Connection{Command: program(strings.Fields(commands[0])), Parent: strings.Fields(commands[1]), Grandparent: strings.Fields(commands[2])}
		var urls []string
		for _, probe := range probes {
			requests, _ := probe.claim(step, connection)
			for _, r := range requests {
				urls = append(urls, r.URL)
			}
		}
		if got := strings.Join(urls, " "); got != want {
			t.Errorf("%s reads %q, want %q", line, got, want)
		}
	}
}

func TestAStoredRequestHasNoSecretAndIsAskedTheSame(t *testing.T) {
	step := newStep(nil, `curl -H "Authorization: Bearer $API_TOKEN" -H "X-Key: literal-key" "http://deploy:$PW@h/$API_TOKEN/f?sig=literal-signature"`,
		"API_TOKEN=token-value", "PW=plain-password")
	requests, _ := web{}.claim(step, chroot.Connection{Command: []string{"curl", "-H", "Authorization: Bearer token-value", "-H", "X-Key: literal-key",
		"http://deploy:plain-password@h/token-value/f?sig=literal-signature"}})
	stored, ok := requests[0].store(step)
	input := stored.input("digest")
	for _, word := range []string{"token-value", "plain-password", "literal-key", "literal-signature"} {
		if strings.Contains(input.Name, word) {
			t.Errorf("%s is stored: %s", word, input.Name)
		}
	}
	if again := stored.request(step); !ok || !IsPrivate(input) || again.identity() != requests[0].identity() {
		t.Errorf("stored: %t; asked again as %s, and first as %s", ok, again.identity(), requests[0].identity())
	}

	requests[0].Header["Authorization"] = "Bearer computed"
	if _, ok := requests[0].store(step); ok {
		t.Error("a token of unknown origin is stored")
	}
}

func TestWhichRefsCount(t *testing.T) {
	refs := []string{"HEAD", "refs/heads/main", "refs/heads/other", "refs/pull/1/head", "refs/tags/v1", "refs/tags/v2"}
	list := func(moved string) (text string) {
		for i, ref := range refs {
			if ref == moved {
				i = 9
			}
			text += fmt.Sprintf("003f%040d %s\n", i, ref)
		}
		return text
	}
	for q, want := range map[question]string{
		{}:                 "HEAD refs/heads/main refs/heads/other refs/tags/v1 refs/tags/v2",
		{HiddenRefs: true}: strings.Join(refs, " "),
		{Branch: "main"}:   "refs/heads/main refs/tags/v1 refs/tags/v2",
		{Branch: "v1"}:     "refs/tags/v1",
	} {
		var counted []string
		before, _ := refsDigest(strings.NewReader(list("")), q)
		for _, ref := range refs {
			if after, _ := refsDigest(strings.NewReader(list(ref)), q); after != before {
				counted = append(counted, ref)
			}
		}
		if got := strings.Join(counted, " "); got != want {
			t.Errorf("%+v counts %s, want %s", q, got, want)
		}
	}
}

func TestAMetalinkPinsDownDnfUnlessItsMirrorLags(t *testing.T) {
	repomd := "<repomd>1</repomd>"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<metalink><files><file><verification><hash type="sha256">%s</hash></verification></file></files></metalink>`, dnfrepo.Digest([]byte(repomd)))
	}))
	defer server.Close()
	step := newStep(map[string]string{
		"etc/yum.repos.d/a.repo":                               "[updates]\nmetalink=" + server.URL + "\n",
		"tmp/yum/updates-0123456789abcdef/repodata/repomd.xml": repomd,
	}, "")
	run := func() (*Watch, Code) {
		watch := NewSession(false).Watch(step)
		watch.Observe(chroot.Connection{Command: []string{"dnf", "upgrade"}})
		return watch, Code{}
	}
	inputs, unknown := (*Watch).Result(run())
	if causes := NewSession(false).Check(step, inputs); len(inputs) != 1 || unknown != "" || causes != nil {
		t.Fatalf("inputs %v, unknown %q, causes %v", inputs, unknown, causes)
	}
	repomd = "<repomd>2</repomd>"
	if causes := NewSession(false).Check(step, inputs); len(causes) != 1 || causes[0].Kind != buildrecord.IndexChanged {
		t.Errorf("after an update, the causes are %v", causes)
	}
	if _, unknown := (*Watch).Result(run()); unknown == "" {
		t.Error("a step that read an older index than the metalink's counts as checked")
	}
}
