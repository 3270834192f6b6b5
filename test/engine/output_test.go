package engine_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

func TestOlderOutputsAreKeptWithTheirSums(t *testing.T) {
	s := newSite(t)
	s.Write("out", site.Files{"demo.qcow2": "earlier", "demo.qcow2.sha256": "its sum"})
	s.Build("-n", "tiny", "-t", "qcow2,raw", "-o", "out/demo", "--checksum")
	site.Contains(t, s.Run("-C", "out", "sha256sum", "-c", "demo.qcow2.sha256", "demo.raw.sha256"), "demo.qcow2: OK", "demo.raw: OK")
	site.Contains(t, s.Run("-C", "out", "md5sum", "-c", "demo.qcow2.md5"), "demo.qcow2: OK")
	kept, _ := filepath.Glob(s.Path("out/demo-????.??.??-??.??.??.qcow2"))
	if len(kept) != 1 {
		t.Fatalf("no dated copy among: %s", list(t, s, "out"))
	}
	old := "out/" + filepath.Base(kept[0])
	equal(t, "the older output", s.Read(old)+", "+s.Read(old+".sha256"), "earlier, its sum")

	before := list(t, s, "out")
	s.Set("OVERWRITE_OLD_IMAGE", "1")
	s.Build("-n", "tiny", "-o", "out/demo.qcow2", "--checksum", "--qemu-img-options", "compat=0.10", "-u")
	equal(t, "the output folder", list(t, s, "out"), before)
	site.Contains(t, s.Run("qemu-img", "info", "out/demo.qcow2"), "compat: 0.10")
	site.Contains(t, s.Run("qemu-img", "check", "out/demo.qcow2"), " 0.00% compressed")
}

var timestamped = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} \| `)

func TestLogInAPipeAndAFile(t *testing.T) {
	s := newSite(t)
	s.Element("probe", site.Files{"install.d/50-talk": site.Hook(`echo 'say: xtrace'; echo 'say: stderr' >/dev/stderr; printf 'say: unended'`)})
	s.Write("logs", site.Files{"build.log": "earlier\n"})
	piped := s.Run(tiny("probe")...)
	equal(t, "the output with --logfile", s.Run(tiny("probe", "--logfile=logs/build.log")...), "Output logs going to: logs/build.log\n")
	filed, appended := strings.CutPrefix(s.Read("logs/build.log"), "earlier\n")
	equal(t, "appending", appended, true)
	equal(t, "what the hook said", said(piped), "xtrace stderr unended")
	for _, log := range []string{piped, filed} {
		for line := range strings.Lines(log) {
			equal(t, "a timestamp on "+line, timestamped.MatchString(line), true)
		}
		site.Contains(t, log, "| Image file image.tar created...\n")
		equal(t, "success on the last line", strings.HasSuffix(log, "| Build completed successfully\n"), true)
	}

	s.Env = append(s.Env, "DIB_QUIET=0", "DIB_NO_TIMESTAMP=1")
	site.Contains(t, s.Run(tiny("--logfile", "logs/both.log")...), "\nBuild completed successfully\n")
	site.Contains(t, s.Read("logs/both.log"), "\nBuild completed successfully\n")
}

func TestFailureNamesElementHookStatusAndLastLines(t *testing.T) {
	s := newSite(t)
	s.Element("probe", site.Files{
		"install.d/50-fail":  site.Hook(`for i in {1..100}; do echo "line $i."; done; exit 42`),
		"install.d/60-never": site.Hook("echo 'say: too far'"),
	})
	// With --logfile, the failure is all that is shown.
	output := mustFail(t, s, 42, tiny("probe", "--logfile", "log")...)
	site.Contains(t, output, "element probe: install.d/50-fail failed with status 42", "line 90.", "line 100.")
	lacks(t, output, "line 1.")
	lacks(t, s.Read("log"), "too far", "successfully")

	s.Element("probe", site.Files{"install.d/50-fail": "#!/usr/bin/ruby\n"})
	site.Contains(t, mustFail(t, s, 127, tiny("probe")...), "/usr/bin/ruby", "package-installs.yaml")
	s.Element("probe", site.Files{"install.d/50-fail": site.Hook("kill -SEGV $$")})
	site.Contains(t, mustFail(t, s, 139, tiny("probe")...), "install.d/50-fail")
}

func TestSecretsReachHooksButNoLogOrManifest(t *testing.T) {
	s := newSite(t)
	s.Env = append(s.Env, "DIB_DEV_USER_PASSWORD=it's hunter2", "DIB_MIRROR=https://me:swordfish@mirror.invalid/")
	s.Element("probe", site.Files{
		"element-deps":         "manifests",
		"environment.d/10-key": "set -x; export SERVICE_TOKEN=opensesame",
		"install.d/50-leak": site.Hook(`set -x; [[ $DIB_DEV_USER_PASSWORD == *2 ]]
			echo "$DIB_DEV_USER_PASSWORD $DIB_MIRROR $SERVICE_TOKEN"; exit "${STATUS:-0}"`),
	})
	seen := s.Run(tiny("probe", "-x")...) + s.Read("image.d/dib-manifests/dib_environment") + s.Read("image.tar")
	s.Set("STATUS", "5")
	seen += mustFail(t, s, 5, tiny("probe")...)
	site.Contains(t, seen, "*** https://***@mirror.invalid/ ***")
	for _, secret := range []string{"hunter2", "swordfish", "opensesame"} {
		equal(t, "a leak of "+secret, strings.Contains(seen, secret), false)
	}
}

func TestClearedEnvironment(t *testing.T) {
	s := newSite(t)
	s.Set("DIB_STRAY", "1")
	s.Element("probe", site.Files{"root.d/50-probe": check(`[[ ! -v DIB_STRAY && $HOME ]]; echo "say: $(ls tmp | wc -l)"`)})
	equal(t, "the number of work folders in TMP_DIR", said(s.Run(tiny("-c", "probe")...)), "1")
}
