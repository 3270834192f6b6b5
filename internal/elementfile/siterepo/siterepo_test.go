package siterepo

import (
	"strings"
	"testing"
)

func getenv(name string) string {
	return map[string]string{"DIB_RELEASE": "trixie", "HOST": "repo.test", "TWO_LINES": "a\nTrusted: yes"}[name]
}

func TestSources(t *testing.T) {
	for list, want := range map[string]string{
		"\ufeffa:\r\n  type: APT\r\n  url: https://${HOST}/x\r\n  key: k\r\n": "Types: deb\nURIs: https://repo.test/x\nSuites: trixie\n" +
			"Components: main\nSigned-By: /etc/apt/keyrings/site-a.asc\n",
		"a: {type: apt, url: 'http://h', suites: ./, unsigned: yes}": "Types: deb\nURIs: http://h\nSuites: ./\nTrusted: yes\n",
		"a-b: {type: dnf, url: 'https://$HOST/${releasever}/$basearch', key: k, keep: true, priority: 5, username: u, password-variable: P}": "[site-a-b]\n" +
			"name=a-b\nbaseurl=https://repo.test/${releasever}/$basearch\nenabled=1\ngpgcheck=1\ngpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-site-a-b\n" +
			"priority=5\nusername=u\npassword=$site_a_b_password\n",
	} {
		repositories, _, err := Parse("list", []byte(list), getenv)
		if err != nil {
			t.Errorf("%q: %v", list, err)
		} else if got := repositories[0].Source(); got != want {
			t.Errorf("%q gives\n%s", list, got)
		}
	}
}

func TestMistakes(t *testing.T) {
	const good = "type: apt, url: 'https://h', key: k, "
	for list, want := range map[string]string{
		"- a":                    "list:1: expected the names",
		"a:":                     "set type to apt or dnf",
		"../a: {" + good + "}":   "only small letters",
		"a: {type: apt, url: h}": "must start with https://",
		"a: {type: apt, url: 'https://u:hunter2@h'}": "take the credentials out",
		"a: {type: apt, url: 'https://h'}":           "give the key",
		"a: {" + good + "password: hunter2}":         "does not belong in this file",
		"a: {" + good + "username: u}":               "together with password-variable",
		"a: {" + good + "suite: x}":                  "did you mean suites?",
		"a: {" + good + "keep: maybe}":               "true or false",
		"a: {" + good + "suites: $UNSET}":            "$UNSET is not set",
		"a: {" + good + "suites: $TWO_LINES}":        "on one line",
		"a: {" + good + "keep-password: true}":       "needs keep: true",
	} {
		if _, _, err := Parse("list", []byte(list), getenv); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", list, err, want)
		}
	}
}
