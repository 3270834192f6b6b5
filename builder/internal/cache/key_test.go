package cache

import (
	"testing"

	"github.com/ingot/ingot/internal/elementfile/cachenote"
)

const header = "#!/bin/bash\nif [ ${DIB_DEBUG_TRACE:-0} -gt 0 ]; then\n    set -x\nfi\nset -eu\nset -o pipefail\n"

func TestWhichVariablesCount(t *testing.T) {
	for _, c := range []struct {
		why, hook, variable string
		builtIn, onHost     bool
		planted, configured string
		ignored             []string
		counts              bool
	}{
		{why: "a third party's program may read anything", variable: "ACCEPT_EULA", counts: true},
		{why: "unless the user says otherwise", variable: "MY_CI_RUN", ignored: []string{"MY_CI_*"}},
		{why: "or the hook does", hook: "# cache: variables OTHER", variable: "ACCEPT_EULA"},
		{why: "a declared pattern", hook: "# cache: variables CI_*", variable: "CI_JOB_ID", counts: true},
		{why: "a name beats the user's list", hook: "echo $MY_CI_RUN", variable: "MY_CI_RUN", ignored: []string{"MY_CI_*"}, counts: true},
		{why: "the job", variable: "BUILDKITE_BUILD_ID"},
		{why: "the cloud", variable: "OS_PASSWORD"},
		{why: "not all that starts like the cloud's", variable: "OS_VERSION", counts: true},
		{why: "not all that starts like a pod's", variable: "KUBERNETES_VERSION", counts: true},
		{why: "the standard header", variable: "DIB_DEBUG_TRACE"},
		{why: "a shorter header", hook: `[[ "$DIB_DEBUG_TRACE" == 0 ]] || set -o xtrace`, variable: "DIB_DEBUG_TRACE"},
		{why: "a test that does more", hook: `if (( DIB_DEBUG_TRACE )); then set -x; touch /traced; fi`, variable: "DIB_DEBUG_TRACE", counts: true},
		{why: "a comment", hook: "# $CI_JOB_ID", variable: "CI_JOB_ID"},
		{why: "the keyword break", hook: "while :; do break; done", variable: "break"},
		{why: "the variable break", hook: "echo $break", variable: "break", counts: true},
		{why: "a name in a list", hook: "for v in http_proxy; do echo ${!v}; done", variable: "http_proxy", counts: true},
		{why: "the end of a name", hook: "v=${s}_proxy; echo ${!v}", variable: "https_proxy", counts: true},
		{why: "the start of names", hook: "echo ${!GITHUB_*}", variable: "GITHUB_SHA", counts: true},
		{why: "the end of a word", hook: "echo ${s}_ID", variable: "CI_JOB_ID"},
		{why: "env alone", hook: "sudo env -0 | sort", variable: "TERM", counts: true},
		{why: "env with a command", hook: "env A=1 true", variable: "TERM"},
		{why: "export -p", hook: "export -p >/all", variable: "TERM", counts: true},
		{why: "export", hook: "export A=1; export -f f", variable: "TERM"},
		{why: "set alone", hook: "set >/all", variable: "TERM", counts: true},
		{why: "Python's whole environment", hook: "python3 -c 'import os; print(os.environ)'", variable: "TERM", counts: true},
		{why: "one of Python's variables", hook: `python3 -c 'import os; os.environ.get("A")'`, variable: "TERM"},
		{why: "environment.d", configured: "BUILD_NUMBER", variable: "BUILD_NUMBER", counts: true},
		{why: "a planted script", planted: "#!/bin/sh\necho $BUILD_NUMBER", variable: "BUILD_NUMBER", counts: true},
		{why: "a playbook", planted: `job: "{{ lookup('ansible.builtin.env', 'CI_JOB_ID') }}"`, variable: "CI_JOB_ID", counts: true},
		{why: "a template", planted: "{{ ansible_env.GIT_COMMIT }}", variable: "GIT_COMMIT", counts: true},
		{why: "a makefile", planted: "all:\n\techo $(BUILD_NUMBER)", variable: "BUILD_NUMBER", counts: true},
		{why: "awk", planted: `BEGIN { print ENVIRON["ZUUL_REF"] }`, variable: "ZUUL_REF", counts: true},
		{why: "planted prose", planted: "Our CI makes this file.", variable: "CI"},

		{why: "a built-in hook reads what it names", builtIn: true, hook: "echo $https_proxy", variable: "https_proxy", counts: true},
		{why: "unless that leaves no trace", builtIn: true, hook: "# cache: ignore $https_proxy\necho $https_proxy", variable: "https_proxy"},
		{why: "and nothing else", builtIn: true, variable: "ACCEPT_EULA"},
		{why: "but for what package tools read", builtIn: true, variable: "DEBIAN_PRIORITY", counts: true},
		{why: "which they do not on the host", builtIn: true, onHost: true, variable: "DEBIAN_PRIORITY"},
		{why: "--offline", builtIn: true, hook: "echo $DIB_OFFLINE", variable: "DIB_OFFLINE"},
		{why: "the epoch", builtIn: true, onHost: true, variable: "SOURCE_DATE_EPOCH", counts: true},
	} {
		text := header + c.hook
		planted := readCode("file", c.planted)
		f := facts{
			Step: Step{InImage: !c.onHost}, text: text, code: readCode("install.d/10-hook", text), builtIn: c.builtIn,
			planted: &planted, configured: names{c.configured: true}, ignored: c.ignored,
		}
		f.notes, _ = cachenote.Read(text)
		key := func(value string) string {
			f.env = map[string]string{c.variable: value}
			return digest(f.keyInputs())
		}
		if counts := key("one") != key("two"); counts != c.counts {
			t.Errorf("%s: %s counts: %t", c.why, c.variable, counts)
		}
	}
}

func TestWhatElseIsInTheKey(t *testing.T) {
	for _, c := range []struct {
		why, hook string
		change    func(*facts)
		counts    bool
	}{
		{"the hook", "", func(f *facts) { f.text += "\n" }, true},
		{"the image", "", func(f *facts) { f.image = "other" }, true},
		{"the umask", "", func(f *facts) { f.Umask = 0o077 }, true},
		{"the release", "", func(f *facts) { f.ingot = "other" }, true},
		{"another runner's kernel", "", func(f *facts) { f.kernel = "other" }, false},
		{"a kernel that is asked for", "uname -r", func(f *facts) { f.kernel = "other" }, true},
		{"another runner's name servers", "", func(f *facts) { f.nameServers = "other" }, false},
		{"name servers that are read", "cp /etc/resolv.conf /kept", func(f *facts) { f.nameServers = "other" }, true},
	} {
		f := facts{text: header + c.hook, code: readCode("hook", header+c.hook), planted: &code{}}
		before := digest(f.keyInputs())
		if c.change(&f); digest(f.keyInputs()) != before != c.counts {
			t.Errorf("%s should count: %t", c.why, c.counts)
		}
	}
}

func TestWhatAnswersDifferentlyEachTime(t *testing.T) {
	for hook, want := range map[string]string{
		`echo "built $(/bin/date -u)" >/etc/motd`: "date",
		`printf '%(%F)T\n' -1`:                    "printf's %(...)T",
		`echo $EPOCHSECONDS`:                      "$EPOCHSECONDS",
		`uuidgen >/id`:                            "uuidgen",
		`python3 -c 'print(datetime.now())'`:      "datetime.now",
		`date -d "@$SOURCE_DATE_EPOCH"`:           "",
		`date -r /file`:                           "",
		`echo up to date`:                         "",
	} {
		if got := readCode("hook", header+hook).unsteady; got != want {
			t.Errorf("%s: got %q, want %q", hook, got, want)
		}
	}
}

func TestAScriptletIsReadAcrossPagesOfTheDatabase(t *testing.T) {
	database := make([]byte, 8192)
	copy(database[4090:], "$ACCEP\x00\x00\x00\x07T_EULA ")
	found := names{}
	if found.addScriptlets(database); !found["ACCEPT_EULA"] {
		t.Errorf("got %v", found)
	}
}
