package ingottool_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/elementfile/pkglist"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

// loadUpstreamCommand starts a script that calls one of diskimage-builder's commands.
const loadUpstreamCommand = `
import collections, contextlib, io, json, logging, os, runpy, sys, yaml, diskimage_builder
logging.disable()
def load(path):
    return runpy.run_path(os.path.join(os.path.dirname(diskimage_builder.__file__), "elements", path))
question = json.load(sys.stdin)
`

const upstreamPkgMap = loadUpstreamCommand + `
main, answers = load("pkg-map/bin/pkg-map")["main"], []
for args in question:
    sys.argv, out = ["pkg-map"] + args, io.StringIO()
    try:
        with contextlib.redirect_stdout(out):
            main()
    except SystemExit as end:
        answers.append({"Output": out.getvalue(), "Status": end.code})
json.dump(answers, sys.stdout)
`

const upstreamSquash = loadUpstreamCommand + `
collect = load("package-installs/bin/package-installs-squash")["collect_data"]
os.environ.update(pair.split("=", 1) for pair in question["Env"])
plan = collections.defaultdict(lambda: collections.defaultdict(list))
for element, text in question["Lists"].items():
    collect(plan, yaml.safe_load(text), element)
json.dump({phase: {key: sorted(batch[key]) for key in ("install", "uninstall")} for phase, batch in plan.items()}, sys.stdout)
`

func pick[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

var packageNames = []string{"a", "b", "@", "*", "c++", "two words", `q"uo\te`, "$(x)]", "é<日>", "default"}

func randomPkgMap(random *rand.Rand) string {
	section := func() map[string]any {
		names := map[string]any{}
		for range random.IntN(6) {
			names[pick(random, packageNames...)] = pick[any](random, "", nil, "x y", "tab\t/\u2028", fmt.Sprint("p", random.IntN(99)))
		}
		return names
	}
	text, _ := json.MarshalIndent(map[string]any{
		"default": section(),
		"family":  map[string]any{"debian": section(), "redhat": section(), "suse": section()},
		"distro":  map[string]any{"ubuntu": section(), "centos": section(), "debian": section()},
		"release": map[string]any{"centos": map[string]any{"8": section(), "9-stream": section()}, "ubuntu": map[string]any{"noble": section()}},
	}, "", "\t")
	if random.IntN(2) == 0 {
		return strings.ReplaceAll(string(text), "\n", "")
	}
	return string(text)
}

func TestPkgMapAgreesWithUpstream(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	b := newBuild(t, nil, "pkg-map")
	var calls [][]string
	for i := range 60 {
		file := filepath.Join(b.work, fmt.Sprint("map", i))
		fixture.Check(t, os.WriteFile(file, []byte(randomPkgMap(random)), 0o644))
		calls = append(calls, []string{
			"--pkg-map", file, "--distro", pick(random, "ubuntu", "centos", "centos", "debian", "rhel", "opensuse", "other"),
			"--release", pick(random, "8-stream", "9-stream", "noble"), pick(random, "--missing-ok", "--missing-ok", "--prefix=-"),
			pick(random, packageNames...), pick(random, packageNames...), pick(random, packageNames...),
		})
	}
	var answers []struct {
		Output string
		Status int
	}
	fixture.AskUpstream(t, upstreamPkgMap, calls, &answers)
	for i, args := range calls {
		got := b.onHost(`"$TMP_HOOKS_PATH/bin/pkg-map" "$@" 2>/dev/null`, args...)
		if want := (result{answers[i].Output, answers[i].Status}); got != want {
			t.Errorf("pkg-map %q: got %#v, want %#v", args, got, want)
		}
	}
}

// randomPackageList names each package once, since what diskimage-builder does
// with one that is both installed and removed depends on its version.
func randomPackageList(random *rand.Rand, element string) string {
	var list strings.Builder
	for i := range 100 {
		fmt.Fprintf(&list, "%s-%d:\n", element, i)
		for _, options := range [][]string{
			{"phase: pre-install.d", "phase: post-install.d"},
			{"uninstall: true", "uninstall: false", "uninstall:"},
			{"build-only: true"},
			{"installtype: source", "installtype: package"},
			{"arch: amd64", "arch: arm64,amd64", "arch: x86_64", "not-arch: amd64", "not-arch: i386,arm64"},
			{"dib_python_version: 2", "dib_python_version: 3"},
			{"when: A = 1", "when: A=2", "when: A != 1", "when: EMPTY =", "when: [A = 1, B != two words]", "when: [A != 2, B = two words]"},
		} {
			if random.IntN(4) == 0 {
				fmt.Fprintf(&list, "  %s\n", pick(random, options...))
			}
		}
	}
	return list.String()
}

func TestPackageListsAgreeWithUpstream(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	question := struct {
		Env   []string
		Lists map[string]string
	}{
		Env:   []string{"ARCH=amd64", "A=1", "B=two words", "EMPTY=", "DIB_PYTHON_VERSION=3", "DIB_INSTALLTYPE_my_b=package"},
		Lists: map[string]string{"a": randomPackageList(random, "a"), "my-b": randomPackageList(random, "b")},
	}
	b := newBuild(t, fixture.Files{
		"a/package-installs.yaml":    question.Lists["a"],
		"my-b/package-installs.yaml": question.Lists["my-b"],
	}, "a my-b", question.Env...)
	squashed := b.onHost(`ingot-tool squash-package-installs; cat "$TMP_MOUNT_PATH/tmp/package-installs.json"`)
	squashed.expect(t, 0)
	var got, want pkglist.Plan
	fixture.Check(t, json.Unmarshal([]byte(squashed.output), &got))
	fixture.AskUpstream(t, upstreamSquash, question, &want)
	if len(want) != 3 || !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

func TestBashReadsOnlyValidJSON(t *testing.T) {
	b := newBuild(t, nil, "pkg-map")
	for _, text := range []string{
		``, `{`, `{"a"}`, `{"a":}`, `{"a":1,}`, `[1,]`, `[1 2]`, `{a:1}`, `{} x`, `"open`, `"\q"`, `{} # why`, `[nil]`,
		`{}`, `[]`, ` [[], {"": [-1.5e3, true, null, "\\"]}] `,
	} {
		got := b.onHost(`source "$TMP_HOOKS_PATH/bin/ingot-json.bash"; printf %s "$1" >doc; json_walk doc :`, text)
		if valid := json.Valid([]byte(text)); valid != (got.status == 0) {
			t.Errorf("%s: valid is %v, but got %+v", text, valid, got)
		}
	}
}
