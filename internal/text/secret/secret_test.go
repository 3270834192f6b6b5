package secret

import (
	"cmp"
	"strings"
	"testing"
)

func TestApply(t *testing.T) {
	var mask Mask
	mask.Learn([]string{
		"DIB_DEV_USER_PASSWORD=it's secret", "REG_ACTIVATION_KEY=abcd", "GIT_TOKEN=abcdef",
		"MY_PRIVATE_KEY=first-line\r\nsecond-line", "USE_TOKEN=1", "TOKEN_FILE=/etc/token",
		"DIB_DEV_USER_PWDLESS_SUDO=true", "PWD=/home",
	})
	for text, want := range map[string]string{
		`+ echo 'it'\''s secret' it's secret`: "+ echo '***' ***",
		`++ A=keep NEW_TOKEN='a b'\''c' run`:  "++ A=keep NEW_TOKEN=*** run",
		"+ export 'NEW_TOKEN=a b c'":          "+ export 'NEW_TOKEN=***",
		"abcdef abcd":                         "*** ***",
		"> second-line":                       "> ***",
		"1 /etc/token true /home":             "1 /etc/token true /home",
		"get https://me:p@ss@host/a@b":        "get https://***@host/a@b",
		"http://h/f?temp_url_sig=9f&monkey=1": "http://h/f?temp_url_sig=***&monkey=1",
		"ssh://git@host/x":                    "ssh://git@host/x",
	} {
		if got := mask.Apply(text); got != want {
			t.Errorf("Apply(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestVariables(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"DIB_DB", "postgresql://app:Tr0ub4dor@db/x", "postgresql://***@db/x"},
		{"DIB_DB", "mysql+pymysql://app:a/b#c@db:3306/x", "mysql+pymysql://***@db:3306/x"},
		{"DIB_DB", "postgresql://app:it's@db/x", "postgresql://***@db/x"},
		{"DIB_DB", "jdbc:sqlserver://db;password=Tr0ub4dor;x=1", "jdbc:sqlserver://db;password=***;x=1"},
		{"DIB_CACHE", "redis://:Tr0ub4dor@cache", "redis://***@cache"},
		{"DIB_BUS", "rabbit://a:Tr0ub4dor@one:5672,a:Tr0ub4dor@two:5672/", "rabbit://***@two:5672/"},
		{"DIB_PIP", "git+https://glpat123@host/x.git@v1", "git+https://***@host/x.git@v1"},
		{"DIB_DEPLOY_KEY", "-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl", Hidden},
		{"DIB_PULP_AUTH", "me:Tr0ub4dor", Hidden},
		{"DIB_DB_PWD", "x", Hidden},
		{"DIB_DECLARED", "12", Hidden},

		{"DIB_DEPLOY_KEY", "/home/me/.ssh/id_ed25519", ""},
		{"DIB_SSH_KEY", "ssh-ed25519 AAAA me", ""},
		{"DIB_REPO_GPG_KEY", "0123ABCD", ""},
		{"DIB_USE_AUTH", "true", ""},
		{"DIB_MIRROR", "http://host:8080/npm/@scope/x", ""},
		{"DIB_MIRROR", "http://[::1]:8080/npm/@scope/x", ""},
		{"DIB_BASE", "docker://host:5000/x@sha256:00", ""},
		{"DIB_BASE", "docker://base:9-minimal@sha256:00ab", ""},
		{"DIB_GIT", "ssh://git@host:22/x", ""},
		{"SSH_AUTH_SOCK", "agent", ""},
		{"PWD", "/srv", ""},
		{Declared, "DIB_DECLARED", ""},
	} {
		env := map[string]string{Declared: "OTHER,DIB_DECLARED", c.name: c.value}
		var mask Mask
		mask.Learn([]string{c.name + "=" + c.value, Declared + "=" + env[Declared]})
		if got := mask.Variable(c.name, c.value); got != cmp.Or(c.want, c.value) {
			t.Errorf("%s=%s is recorded as %q", c.name, c.value, got)
		}
		if got := IsVariable(c.name, env); got != (c.want != "") {
			t.Errorf("IsVariable(%s=%s) = %v", c.name, c.value, got)
		}
	}
}

func TestPasswordsTakenOutOfURLsAndFiles(t *testing.T) {
	var mask Mask
	mask.Learn([]string{"DIB_DB=postgresql://app:p%40ss1@db/x"})
	mask.LearnFile([]byte("machine host login me password n3trc-pw\r\n"))
	if got := mask.Apply("p%40ss1 p@ss1 n3trc-pw"); got != "*** *** ***" {
		t.Errorf("got %q", got)
	}
}

func TestACommonWordDoesNotGiveItselfAway(t *testing.T) {
	var mask Mask
	mask.Learn([]string{
		"DIB_DEV_USER_PASSWORD=debian", "A_PASSWORD=operator", "DIB_DEV_USER_USERNAME=operator",
		"B_PASSWORD=acme", "MIRROR=http://apt.acme.test/x", "C_PASSWORD=webshop", "D_PASSWORD=swordfish",
	})
	mask.LearnPublic("vm", "webshop")
	for text, want := range map[string]string{
		"Get:1 http://apt.acme.test/debian trixie": "",
		"Building elements: debian vm webshop":     "",
		"mkdir /home/operator":                     "",
		"+ DISTRO_NAME=debian":                     "",
		"+ DIB_DEV_USER_PASSWORD=debian":           "+ DIB_DEV_USER_PASSWORD=***",
		"+ echo operator:debian":                   "+ echo operator:***",
		"login --password 'debian' now":            "login --password '***' now",
		"a swordfish":                              "a ***",
	} {
		if got := mask.Apply(text); got != cmp.Or(want, text) {
			t.Errorf("Apply(%q) = %q", text, got)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("it's secret", "+ export A='", "' http://me:pw@host/?token=1")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		var mask Mask
		mask.Learn([]string{"MY_PASSWORD=" + value})
		masked := mask.Apply(before + value + after)
		for line := range strings.Lines(value) {
			// The mask's own stars can spell a secret that has some.
			if line = strings.TrimSpace(line); len(line) >= minLength && !strings.Contains(line, "*") && !mask.isCommonplace(line) && strings.Contains(masked, line) {
				t.Errorf("%q is still in %q", line, masked)
			}
		}
	})
}
