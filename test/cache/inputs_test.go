package cache_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/site"
)

type change func(*site.Site)

func write(name, content string) change {
	return func(s *site.Site) { s.Element("mine", site.Files{name: content}) }
}

func set(name, value string) change { return func(s *site.Site) { s.Set(name, value) } }

func both(changes ...change) change {
	return func(s *site.Site) {
		for _, apply := range changes {
			apply(s)
		}
	}
}

func hostFile(content string) change {
	return func(s *site.Site) { s.Write("host", site.Files{"file": content}) }
}

func selfExtracting(payload string) change {
	return write(mine, "#!/bin/bash\ntail -c 3 \"$0\" >/result\nexit\n\x00"+payload)
}

// standardHeader starts nearly all of diskimage-builder's hooks.
const standardHeader = "#!/bin/bash\n\nif [ ${DIB_DEBUG_TRACE:-0} -gt 0 ]; then\n    set -x\nfi\nset -eu\nset -o pipefail\n\n"

func TestAStepRunsAgainWhenAnInputChanges(t *testing.T) {
	copyScript := write("extra-data.d/10-copy", site.Hook(`install -m 755 host/file "$TMP_MOUNT_PATH/script"`))
	for name, c := range map[string]struct {
		hook          string
		first, second change
		kind          buildrecord.CauseKind
		name          string
	}{
		"a data file": {
			"cat data/value", write("data/value", "old"), write("data/value", "new"), buildrecord.FileChanged, "data/value"},
		"another hook": {
			"sed -n 's/^# //p' finalise.d/10-other", write("finalise.d/10-other", site.Hook("# old")),
			write("finalise.d/10-other", site.Hook("# new")), buildrecord.FileChanged, "finalise.d/10-other"},
		"a hook that is not all text": {
			"true", selfExtracting("old"), selfExtracting("new"), buildrecord.HookChanged, ""},
		"a file that appears": {
			"[[ -e data/flag ]] && echo new || echo old", write("data/other", ""), write("data/flag", ""), buildrecord.FileChanged, "data/flag"},
		"a README that is looked for": {
			"[[ -e README.rst ]] && echo new || echo old", both(), write("README.rst", "text"), buildrecord.FileChanged, "README.rst"},
		"a later hook that is looked for": {
			"[[ -e finalise.d/10-later ]] && echo new || echo old", both(), write("finalise.d/10-later", site.Hook("")), buildrecord.FileChanged, "finalise.d/10-later"},
		"a variable whose name is not spelled": {
			`name=MY_; name+=SETTING; echo "${!name}"`, set("MY_SETTING", "old"), set("MY_SETTING", "new"), buildrecord.VariableChanged, "MY_SETTING"},
		"a variable of the CI job that is named": {
			`echo "$CI_JOB_ID"`, set("CI_JOB_ID", "old"), set("CI_JOB_ID", "new"), buildrecord.VariableChanged, "CI_JOB_ID"},
		"one that the user ignores, but that is named": {
			`echo "$MINE"`, both(set("INGOT_CACHE_IGNORE", "MI*"), set("MINE", "old")), set("MINE", "new"), buildrecord.VariableChanged, "MINE"},
		"the whole environment": {
			`env | sed -n 's/^.S_CLOUD=//p'`, set("OS_CLOUD", "old"), set("OS_CLOUD", "new"), buildrecord.VariableChanged, "OS_CLOUD"},
		"tracing, where it is more than tracing": {
			`[[ $DIB_DEBUG_TRACE == 0 ]] && echo old || echo new`, both(), set("DIB_DEBUG_TRACE", "1"), buildrecord.VariableChanged, "DIB_DEBUG_TRACE"},
		"--offline, where it is named": {
			`[[ $DIB_OFFLINE ]] && echo new || echo old`, both(), set("DIB_OFFLINE", "1"), buildrecord.VariableChanged, "DIB_OFFLINE"},
		"--image-size, where it is named": {
			`[[ $DIB_IMAGE_SIZE == 1 ]] && echo old || echo new`, set("DIB_IMAGE_SIZE", "1"), set("DIB_IMAGE_SIZE", "2"), buildrecord.VariableChanged, "DIB_IMAGE_SIZE"},
		"environment.d, read by a script that a hook copies in": {
			"/script", both(hostFile(site.Hook(`echo "$KUBERNETES_PORT"`)), copyScript, write("environment.d/10-mine", "export KUBERNETES_PORT=old")),
			write("environment.d/10-mine", "export KUBERNETES_PORT=new"), buildrecord.VariableChanged, "KUBERNETES_PORT"},
		"the CI job, read by a script that a hook copies in": {
			"/script", both(hostFile(site.Hook(`echo "$BUILD_NUMBER"`)), copyScript, set("BUILD_NUMBER", "old")),
			set("BUILD_NUMBER", "new"), buildrecord.VariableChanged, "BUILD_NUMBER"},
		"the CI job, read by a script that an earlier hook writes": {
			"bash /script", both(write("install.d/10-first", site.Hook("cat >/script <<'END'\necho $GITHUB_SHA\nEND")), set("GITHUB_SHA", "old")),
			set("GITHUB_SHA", "new"), buildrecord.VariableChanged, "GITHUB_SHA"},
		"the CI job, read by a library": {
			"source data/library.sh", both(write("data/library.sh", "echo $ZUUL_REF"), set("ZUUL_REF", "old")),
			set("ZUUL_REF", "new"), buildrecord.VariableChanged, "ZUUL_REF"},
		"a host file that a hook copies in": {
			"cat /script", both(hostFile("old"), copyScript), hostFile("new"), buildrecord.PathChanged, "/script"},
	} {
		t.Run(name, func(t *testing.T) {
			s := hookSite(t, "{ "+c.hook+"; } >/result")
			c.first(s)
			build(s)
			verdicts(s).Cached(mine)
			want(t, s, "old")
			c.second(s)
			verdicts(s).Ran(mine, c.kind, c.name)
			want(t, s, "new")
		})
	}
}

// jobs are variables that each system sets anew for each job; @ is its number.
const jobs = `BUILD_ID=@ BUILD_NUMBER=@ BUILD_DISPLAY_NAME=#@ BUILD_TAG=jenkins-images-@ EXECUTOR_NUMBER=@ NODE_NAME=agent-@ WORKSPACE=/w/@
	WORKSPACE_TMP=/w/@tmp HUDSON_COOKIE=@ JENKINS_NODE_COOKIE=@ RUN_DISPLAY_URL=http://ci/@ GIT_COMMIT=@ GIT_PREVIOUS_COMMIT=@ BRANCH_NAME=PR-@ CHANGE_ID=@
	CI_JOB_ID=@ CI_JOB_TOKEN=token-@ GITLAB_USER_ID=@ FF_USE_FASTZIP=@ HOSTNAME=runner-@ KUBERNETES_PORT_443_TCP_ADDR=10.0.0.@ REDIS_SERVICE_HOST=10.0.0.@
	GITHUB_RUN_ID=@ GITHUB_OUTPUT=/o/@ RUNNER_TRACKING_ID=@ ImageVersion=@ INVOCATION_ID=@ ZUUL_UUID=@ ANSIBLE_ASYNC_DIR=/a/@
	DIB_IMAGE_NAME=node-@ DIB_IMAGE_FILENAME=/opt/node-@ BUILDKITE_BUILD_ID=@ TERM=vt@ SSH_CONNECTION=@ XDG_SESSION_ID=@ LANG=x@ OS_CLOUD=cloud-@`

func newJob(number string) change {
	return func(s *site.Site) {
		s.Env = append(s.Env, strings.Fields(strings.ReplaceAll(jobs, "@", number))...)
	}
}

func TestWhatCannotMatterRunsNoStep(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Element("mine", site.Files{
		mine:                 standardHeader + `for i in 1; do cp "$(dirname "$0")/../data/value" /result; break; done`,
		"finalise.d/50-mine": standardHeader + "touch /finalised",
		"data/value":         "made", "data/unread": "one",
	})
	newJob("1")(s)
	build(s)
	for _, c := range []struct {
		name    string
		change  change
		options []string
	}{
		{"a new job", newJob("2"), nil},
		{"tracing and shells", set("break", "after-error"), []string{"-x"}},
		{"--offline", both(), []string{"--offline"}},
		{"the outputs", set("OVERWRITE_OLD_IMAGE", "1"), []string{"--checksum", "--image-size=1", "-t", "tar,qcow2", "--qemu-img-options=compat=1.1"}},
		{"a README, and a file that is not read", both(write("README.rst", "text"), write("data/unread", "two")), nil},
		{"a later hook", write("cleanup.d/90-later", site.Hook("true")), nil},
		{"a variable that the user ignores", set("MY_CI_RUN", "1"), []string{"--cache-ignore", "OTHER,MY_CI_*"}},
	} {
		t.Log(c.name)
		c.change(s)
		v := verdicts(s, c.options...)
		v.NoneRanInImage()
		v.Cached(mine)
	}

	site.Contains(t, build(s), "--cache-ignore MY_CI_RUN would save")
	v := s.Verdicts("image")
	v.Cached("pre-install.d/01-install-bin")
	v.Ran(mine, buildrecord.VariableChanged, "MY_CI_RUN")
	verdicts(s, "--no-cache").Ran(mine, buildrecord.CacheOff, "")
}

func TestTheProxyThatLocalConfigWritesIsNeverStale(t *testing.T) {
	s := hookSite(t, "grep -hi proxy /etc/apt/apt.conf.d/* >/result || true")
	s.Element("mine", site.Files{"element-deps": "local-config", "pre-install.d/00-apt": site.Hook("mkdir -p /etc/apt/apt.conf.d")})
	for _, proxy := range []string{"http://one.example", "http://two.example", ""} {
		s.Set("https_proxy", proxy)
		if build(s); !strings.Contains(result(s), proxy) || proxy == "" && result(s) != "" {
			t.Errorf("with the proxy %q, the image has %q", proxy, result(s))
		}
	}
}

func TestAHookThatWritesTheDateIsNotReplayedInSilence(t *testing.T) {
	const warning = "WARNING: install.d/50-mine uses date, and comes from the cache"
	s := hookSite(t, "date +%s%N >/result")
	build(s)
	site.Contains(t, build(s), warning)

	write(mine, site.Hook("# cache: always\ndate +%s%N >/result"))(s)
	if log := build(s) + build(s); strings.Contains(log, warning) {
		t.Errorf("the hook accepts an old date:\n%s", log)
	}
	write(mine, site.Hook("# Cache: never\r\ndate +%s%N >/result"))(s)
	build(s)
	first := result(s)
	if verdicts(s).Ran(mine, buildrecord.DeclaredSo, ""); result(s) == first {
		t.Error("the date is that of the first build")
	}
}

func TestAHookDeclaresWhatItReads(t *testing.T) {
	const onHost = "extra-data.d/10-copy"
	s := hookSite(t, "# cache: variables CI_PIPELINE_*\ncat /copied >/result")
	both(hostFile("old"), write(onHost, site.Hook("# cache: files $SOURCE\n# cache: variables\n"+`cp "$SOURCE/file" "$TMP_MOUNT_PATH/copied"`)), set("SOURCE", "host"))(s)
	build(s)
	s.Set("ANYTHING", "1")
	verdicts(s).Cached(onHost, mine)
	s.Set("CI_PIPELINE_ID", "1")
	verdicts(s).Ran(mine, buildrecord.VariableChanged, "CI_PIPELINE_ID")
	hostFile("new")(s)
	verdicts(s).Ran(onHost, buildrecord.FileChanged, "$SOURCE")
	want(t, s, "new")
}

// A mock of dpkg's database stands in for a package, which the tiny base cannot install.
func TestAVariableThatOnlyAnInstallScriptReadsRerunsTheInstall(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	s.Element("mine", site.Files{
		"data/package.bin": "\x00" + `echo "${GITHUB_ACTOR:-unset}" >/result`,
		mine: site.Hook(`mkdir -p /var/lib/dpkg/info; cd /var/lib/dpkg; : >status
			tail -c +2 /tmp/in_target.d/data/package.bin >info/example.postinst; bash info/example.postinst`),
	})
	build(s)
	s.Set("GITHUB_RUN_ID", "2")
	verdicts(s).Cached(mine)
	s.Set("GITHUB_ACTOR", "set")
	verdicts(s).Ran(mine, buildrecord.VariableChanged, "GITHUB_ACTOR")
	want(t, s, "set")
}

func TestAMissNamesItsCauseAfterAFailureAndUnderADatedName(t *testing.T) {
	s := hookSite(t, "[[ ! -e /fail ]]; cat /input >/result")
	write("install.d/10-first", site.Hook("echo 1 >/input"))(s)
	build(s, "-o", "node-2026-01-01")
	write("install.d/10-first", site.Hook("echo 2 >/input"))(s)
	build(s, "-o", "node-2026-01-02")
	v := s.Verdicts("node-2026-01-02")
	v.Ran("install.d/10-first", buildrecord.HookChanged, "")
	v.Ran(mine, buildrecord.PathChanged, "/input")

	write("install.d/20-fail", site.Hook("touch /fail"))(s)
	if _, status := s.Try("disk-image-create", "-n", "-t", "tar", "tiny", "mine"); status == 0 {
		t.Fatal("the hook did not fail")
	}
	write("install.d/10-first", site.Hook("echo 3 >/input"))(s)
	if err := os.Remove(s.Path("elements/mine/install.d/20-fail")); err != nil {
		t.Fatal(err)
	}
	verdicts(s).Ran(mine, buildrecord.FailedBefore, "")
}
