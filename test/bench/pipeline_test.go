package bench_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/site"
)

// header is how upstream's hooks start.
const header = "#!/bin/bash\n\nif [ ${DIB_DEBUG_TRACE:-0} -gt 0 ]; then\n    set -x\nfi\nset -eu\nset -o pipefail\n\n"

// publishSite fills www with a signed apt repository, a git repository, a file and a Python index.
const publishSite = `
	mkdir -p www/apt www/simple/tool package/DEBIAN wheel/tool-1.dist-info
	printf 'Package: site-tool\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: test\n' >package/DEBIAN/control
	dpkg-deb --root-owner-group --build package www/apt/site-tool.deb
	gpg --batch --passphrase '' --quick-generate-key site@example.com ed25519 sign
	gpg --export >www/key.gpg
	sum() { sha256sum <"$1" | cut -d' ' -f1; }
	(cd www/apt
	{ dpkg-deb --field site-tool.deb; printf 'Filename: ./site-tool.deb\nSize: %s\nSHA256: %s\n' $(stat -c %s site-tool.deb) $(sum site-tool.deb); } >Packages
	printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -uR)" $(sum Packages) $(stat -c %s Packages) | gpg --clearsign >InRelease)
	gpgconf --kill gpg-agent

	head -c 8M /dev/urandom >www/agent.bin
	git init -q source; echo code >source/file
	git -C source add .; git -C source -c user.name=test -c user.email=test@example.com commit -qm test
	git clone -q --bare source www/source.git; git -C www/source.git update-server-info

	(cd wheel; touch tool.py tool-1.dist-info/RECORD
	printf 'Metadata-Version: 2.1\nName: tool\nVersion: 1\n' >tool-1.dist-info/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >tool-1.dist-info/WHEEL
	/usr/bin/python3 -m zipfile -c ../www/simple/tool/tool-1-py3-none-any.whl *)`

// jobs are two runs of a pipeline, on different systems.
var jobs = []string{
	"CI=true GITLAB_CI=true CI_JOB_ID=1 CI_JOB_TOKEN=first-token CI_COMMIT_SHA=1a HOSTNAME=runner-1 OS_CLOUD=staging",
	"CI=true JENKINS_URL=http://ci.example BUILD_NUMBER=2 BUILD_ID=2 WORKSPACE=/jobs/2 NODE_NAME=agent-2 GIT_COMMIT=1a OS_CLOUD=production",
}

func BenchmarkPipeline(b *testing.B) {
	s := site.New(b)
	s.Run("bash", "-ec", publishSite)
	server := httptest.NewServer(http.FileServer(http.Dir(s.Path("www"))))
	defer server.Close()
	s.Env = append(s.Env, "DIB_RELEASE=bookworm", "DIB_SITE_URL="+server.URL)
	s.Element("site", site.Files{
		"element-deps":          "package-installs\n",
		"package-installs.yaml": "git:\npython3-venv:\n",
		"install.d/20-repository": header + `curl -fsSLo /usr/share/keyrings/site.gpg "$DIB_SITE_URL/key.gpg"
			echo "deb [signed-by=/usr/share/keyrings/site.gpg] $DIB_SITE_URL/apt ./" >/etc/apt/sources.list.d/site.list
			apt-get update
			install-packages site-tool`,
		"install.d/30-clone":      header + `git clone "$DIB_SITE_URL/source.git" /opt/source`,
		"install.d/40-download":   header + `curl -fsSLo /usr/local/bin/agent "$DIB_SITE_URL/agent.bin"`,
		"install.d/50-virtualenv": header + `python3 -m venv /opt/tool; /opt/tool/bin/pip install --index-url "$DIB_SITE_URL/simple" tool`,
	})
	outside := s.Env
	for i, job := range jobs {
		s.Env = append(outside[:len(outside):len(outside)], strings.Fields(job)...)
		start := time.Now()
		keepLog(b, fmt.Sprint("pipeline-", i+1), s.Build("-o", "node", "--cache-download-age=1d", "debian", "vm", "site"))
		fmt.Printf("pipeline, job %d: %.1f s\n", i+1, time.Since(start).Seconds())
	}
	s.Verdicts("node").NoneRanInImage()
}
