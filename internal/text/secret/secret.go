// Package secret keeps the values of variables that look like secrets out of
// logs and manifests.
package secret

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Hidden takes a secret's place.
const Hidden = "***"

// minLength spares values such as "1" or "yes", whose masking would garble a
// log and protect nothing.
const minLength = 4

var (
	secretName = regexp.MustCompile(`(?i)PASSWORD|PASSWD|PASSPHRASE|SECRET|TOKEN|CREDENTIAL|` +
		`(PRIVATE|API|ACCESS|ACTIVATION|LICEN[CS]E|ENCRYPTION|SIGNING|LUKS|AUTH)_?KEY|(^|_)(PASS|PW)$`)
	// A variable that says where a secret is does not hold one.
	locationName = regexp.MustCompile(`(?i)_(FILE|PATH|DIR|HELPER)$`)
	// A shell traces an assignment before anyone can learn its value.
	tracedAssignment = regexp.MustCompile(`'[A-Za-z_]\w*=.*|\b[A-Za-z_]\w*=(?:'[^']*'?|\\.|[^\s'])+`)
	// A signed URL, such as Swift's or S3's, is as good as a password.
	urlSignature = regexp.MustCompile(`(?i)([?&](?:[\w-]*[_-])?(?:sig|signature|token|password|secret|key|credential)=)[^&\s'"]+`)
	urlUserInfo  = regexp.MustCompile(`(?i)\b(https?|ftp|docker|socks5h?)://[^/\s'"]+@`)
)

// IsName reports whether a variable's name suggests a secret.
func IsName(name string) bool {
	return secretName.MatchString(name) && !locationName.MatchString(name)
}

// Mask hides the secrets that it has learned. The zero value is ready for
// concurrent use.
type Mask struct {
	mu     sync.RWMutex
	values []string // longest first, so that none is left half hidden
}

// Learn remembers the secrets among NAME=value entries.
func (m *Mask) Learn(environment []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		if !IsName(name) {
			continue
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) >= minLength && !slices.Contains(m.values, line) {
				m.values = append(m.values, spellings(line)...)
			}
		}
	}
	slices.SortFunc(m.values, func(a, b string) int { return len(b) - len(a) })
}

var inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")

// spellings returns text as it is, and in each of the three ways that bash quotes it.
func spellings(text string) []string {
	var ansi strings.Builder
	for _, b := range []byte(text) {
		switch {
		case b == '\\' || b == '\'':
			ansi.WriteString(`\` + string(b))
		case b == '\t':
			ansi.WriteString(`\t`)
		case b < ' ' || b > '~':
			fmt.Fprintf(&ansi, `\%03o`, b)
		default:
			ansi.WriteByte(b)
		}
	}
	return slices.Compact([]string{text, strings.ReplaceAll(text, "'", `'\''`), inDoubleQuotes.Replace(text), ansi.String()})
}

// Apply returns text without the known secrets, and without the user,
// password and signature of any URL.
func (m *Mask) Apply(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, value := range m.values {
		text = strings.ReplaceAll(text, value, Hidden)
	}
	if strings.HasPrefix(text, "+") {
		text = tracedAssignment.ReplaceAllStringFunc(text, hideAssignment)
	}
	if strings.Contains(text, "@") {
		text = urlUserInfo.ReplaceAllString(text, "$1://"+Hidden+"@")
	}
	if strings.Contains(text, "://") {
		text = urlSignature.ReplaceAllString(text, "${1}"+Hidden)
	}
	return text
}

func hideAssignment(assignment string) string {
	if name, value, _ := strings.Cut(assignment, "="); IsName(name) && len(value) >= minLength {
		return name + "=" + Hidden
	}
	return assignment
}
