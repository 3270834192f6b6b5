package secret

import (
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

func FuzzMask(f *testing.F) {
	f.Add("it's secret", "+ export A='", "' http://me:pw@host/?token=1")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		var mask Mask
		mask.Learn([]string{"MY_PASSWORD=" + value})
		masked := mask.Apply(before + value + after)
		for line := range strings.Lines(value) {
			// The mask's own stars can spell a secret that has some.
			if line = strings.TrimSpace(line); len(line) >= minLength && !strings.Contains(line, "*") && strings.Contains(masked, line) {
				t.Errorf("%q is still in %q", line, masked)
			}
		}
	})
}
