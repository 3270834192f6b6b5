// Package authoring_test uses ingot's tools for element authors, on the tiny base.
package authoring_test

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestMain(m *testing.M) { site.Main(m) }

func fails(t *testing.T, s *site.Site, command ...string) string {
	t.Helper()
	output, status := s.Try(command...)
	if status != 1 {
		t.Errorf("%q exited with status %d:\n%s", command, status, output)
	}
	return output
}

type junit struct {
	Cases []struct {
		Name    string    `xml:"name,attr"`
		Failure *struct{} `xml:"failure"`
	} `xml:"testsuite>testcase"`
}

func TestANewElementIsCleanAndPassesItsTest(t *testing.T) {
	s := site.New(t)
	s.Run("ingot", "new", "my-app")
	site.Contains(t, fails(t, s, "ingot", "new", "my-app"), "exists already")
	site.Contains(t, s.Run("ingot", "lint", "--strict", "--style", "my-app"), "0 errors, 0 warnings")
	site.Contains(t, s.Run("ingot", "elements", "search", "GREETING"), "my-app *")
	site.Contains(t, s.Run("ingot", "elements", "show", "my-app"), "DIB_MY_APP_GREETING", "Hello from my-app")
	site.Contains(t, s.Run("ingot", "test", "--base", "tiny", "my-app"), "1 passed, 0 failed")

	s.Element("my-app", site.Files{
		"install.d/50-my-app":                        site.Hook("echo wrong >/etc/my-app.conf"),
		"test-elements/must-fail/install.d/10-fails": site.Hook("touch /tmp/dib-test-should-fail; false"),
	})
	site.Contains(t, fails(t, s, "ingot", "test", "--base", "tiny", "my-app", "--junit", "out/results.xml"), "does not hold the greeting")
	var report junit
	fixture.Check(t, xml.Unmarshal([]byte(s.Read("out/results.xml")), &report))
	if len(report.Cases) != 2 {
		t.Fatalf("got %+v", report)
	}
	for _, c := range report.Cases {
		if (c.Failure == nil) != (c.Name == "must-fail") {
			t.Errorf("%s has the wrong outcome", c.Name)
		}
	}
}

func TestTemplatesAreComparedWithWhatIsExpected(t *testing.T) {
	s := site.New(t)
	s.Element("db", site.Files{"os-apply-config/etc/db.conf": "port={{db.port}}\n", "tests/metadata/a.json": "\ufeff{\"db\": {\"port\": 1}}\r\n"})
	s.Run("ingot", "test", "db", "--update")
	site.Contains(t, s.Read("elements/db/tests/metadata/a/etc/db.conf"), "port=1\n")
	s.Run("ingot", "test", "db")
	s.Element("db", site.Files{"os-apply-config/etc/db.conf": "port={{db.prot}}\n"})
	site.Contains(t, fails(t, s, "ingot", "test", "db"), "-port=1")
}

func TestLintNamesEachMistakeWithItsLine(t *testing.T) {
	s := site.New(t)
	s.Element("bad", site.Files{
		"element-deps":              "package-installs\npkg-map\nos-apply-config\n",
		"install.d/10-dotted.sh":    site.Hook("true"),
		"install.d/11-no-run-bit":   "true\n",
		"install.d/12-syntax":       site.Hook("if true; then"),
		"install.d/13-helper":       site.Hook("svc-map ssh"),
		"install.d/14-excused":      site.Hook("cache-url a b # dib-lint: helper"),
		"install.d/15-shellcheck":   site.Hook("a = 1"),
		"environment.d/10-exit":     "true\nexit 0\n",
		"package-installs.yaml":     "curl:\nless: {phase: [}\n",
		"pkg-map":                   "{\n\"default\": 1}\n",
		"os-apply-config/etc/a":     "\n{{#open}}\n",
		"block-device-default.yaml": "- local_loop: {name: image0}\n- mkfs: {base: nothing, type: ext4}\n",
	})
	s.Element("lost", site.Files{"element-deps": "# first\npackage-instals\n"})
	output := fails(t, s, "ingot", "lint", "bad", "lost")
	for _, want := range []string{
		`10-dotted.sh:1: .*\[skipped]`, `11-no-run-bit:1: .*\[executable]`, `12-syntax:3: .*\[syntax]`, `13-helper:3: .*svc-map.*\[helper]`,
		`15-shellcheck:3: .*\[SC\d+]`, `10-exit:2: .*\[environment]`, `package-installs.yaml:\d: .*\[package-list]`, `pkg-map:2: .*\[pkg-map]`,
		`etc/a:2: .*\[template]`, `block-device-default.yaml:2: .*\[layout]`, `lost/element-deps:2: .*package-installs.*\[deps]`,
	} {
		if !regexp.MustCompile(want).MatchString(output) {
			t.Errorf("nothing matches %s in:\n%s", want, output)
		}
	}
	if strings.Contains(output, "14-excused") {
		t.Errorf("a disable comment was ignored:\n%s", output)
	}
	s.Element("lost", site.Files{"element-deps": "# dib-lint: disable=deps\npackage-instals\n"})
	s.Run("dib-lint", "lost")
}

func TestLintSparesHabitsThatWork(t *testing.T) {
	s := site.New(t)
	s.Element("usual", site.Files{
		"root.d/10-habits": site.Hook(`trap "rm -f $TARGET_ROOT/x" EXIT
			if $(which yum); then sudo echo "$http_proxy $from_environment_d" >"$TARGET_ROOT/x"; fi`),
		"root.d/20-eval": site.Hook("if true; then\neval declare -A all=($(get_image_element_array))\nfi"),
	})
	site.Contains(t, s.Run("ingot", "lint", "--strict", "usual"), "0 errors, 0 warnings")
	s.Element("usual", site.Files{"root.d/30-wrong": site.Hook("[ -n $1 ]\nsudo mount -o loop tools.iso /mnt")})
	site.Contains(t, s.Run("ingot", "lint", "usual"), "30-wrong:3: warning", "[SC2070]", "30-wrong:4: warning: a loop mount", "[device]")
	site.Contains(t, s.Run("ingot", "plan", "tiny", "usual"), "30-wrong:4: a loop mount")
}

func TestTheStatusOfAFailingToolIsNotIngots(t *testing.T) {
	s := site.New(t)
	s.Element("usual", site.Files{"root.d/10-hook": site.Hook("true")})
	s.Write("mocks", site.Files{"shellcheck": site.Hook("exit 2")})
	withMock := `PATH=$PWD/mocks:$PATH exec ingot lint usual`
	site.Contains(t, fails(t, s, "sh", "-c", withMock), "shellcheck gave no report")
}

func TestLintIsQuietOnTheLibrary(t *testing.T) {
	s := site.New(t)
	fixture.Check(t, os.CopyFS(s.Path("library"), os.DirFS(site.Checkout()+"/elements/library")))
	site.Contains(t, s.Run("ingot", "lint", "--strict", "--disable", "shellcheck", "library/"), "0 errors, 0 warnings")
}

func TestPlanExplainsTheBuildAndRunsNothing(t *testing.T) {
	s := site.New(t)
	s.Element("mine", site.Files{
		"element-deps": "devuser\n", "package-installs.yaml": "figlet:\n",
		"environment.d/10-mine": "touch ran\n", "root.d/10-mine": site.Hook("touch ran"),
	})
	words := []string{"ingot", "plan", "debian", "vm", "block-device-efi-lvm", "mine"}
	site.Contains(t, s.Run(words...), "10-mine", "figlet", "lv_root", "devuser")
	site.Contains(t, s.Run(append(words, "--format", "dot")...), `"mine" -> "devuser"`)
	site.Contains(t, s.Run(append(words, "--format", "mermaid")...), "-->")
	var plan struct{ Packages []struct{ Name string } }
	fixture.Check(t, json.Unmarshal([]byte(s.Run(append(words, "--json")...)), &plan))
	if !slices.Contains(plan.Packages, struct{ Name string }{"linux-image-amd64"}) && !slices.Contains(plan.Packages, struct{ Name string }{"linux-image-arm64"}) {
		t.Errorf("no kernel in %v", plan.Packages)
	}
	s.Run("test", "!", "-e", "ran")
}

func TestDoctor(t *testing.T) {
	s := site.New(t)
	site.Contains(t, s.Run("ingot", "doctor"), "ok       build an image", "ok       put the node agent in images")
	site.Contains(t, fails(t, s, "DIB_IMAGE_CACHE=/usr/cache", "ingot", "doctor"), "FAILED   build an image", "--image-cache")
}

func TestVMTakesAThirdPartysLayout(t *testing.T) {
	s := site.New(t)
	s.Element("my-partitions", site.Files{"element-provides": "block-device\n"})
	if plan := s.Run("ingot", "plan", "debian", "vm", "my-partitions"); strings.Contains(plan, "block-device-mbr") {
		t.Errorf("the default layout was added:\n%s", plan)
	}
}
