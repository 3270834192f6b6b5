package secret

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ingot/ingot/internal/text/textfile"
)

// minLength spares values such as "1" or "yes", whose masking would garble a
// log and protect nothing.
const minLength = 4

var (
	// A shell traces an assignment before anyone can learn its value.
	tracedAssignment = regexp.MustCompile(`'[A-Za-z_]\w*=.*|\b[A-Za-z_]\w*=(?:'[^']*'?|\\.|[^\s'])+`)
	// setting finds the values in files such as .netrc, .npmrc and clouds.yaml.
	setting = regexp.MustCompile(`(?i)(?:password|passwd|secret|token|auth|key)["']?(?:[ \t]*[=:][ \t]*|[ \t]+)["']?([^\s"',]{6,})["',]*(?:$|\s)`)
)

// Mask hides the secrets that it has learned. The zero value is ready for
// concurrent use.
type Mask struct {
	mu                        sync.RWMutex
	secrets, declared, public []string

	everywhere []string // longest first, so that none is left half hidden
	inContext  *regexp.Regexp
}

// Learn remembers the secrets among NAME=value entries.
func (m *Mask) Learn(environment []string) {
	m.change(func() {
		for _, entry := range environment {
			if names, found := strings.CutPrefix(entry, Declared+"="); found {
				m.declared = append(m.declared, textfile.Items(names)...)
			}
		}
		for _, entry := range environment {
			m.learnVariable(entry)
		}
	})
}

func (m *Mask) learnVariable(entry string) {
	name, value, _ := strings.Cut(entry, "=")
	switch {
	case isWhole(name, value, m.declared):
		m.add(value)
	case namesSomethingPublic.MatchString(name):
		m.public = append(m.public, strings.ToLower(value))
	}
	if strings.Contains(value, "://") {
		m.add(passwordsIn(value)...)
		for _, match := range hostName.FindAllStringSubmatch(value, -1) {
			m.public = append(m.public, strings.ToLower(match[1]))
		}
	}
}

// LearnFile remembers the lines of a secret file, and the passwords on them.
func (m *Mask) LearnFile(content []byte) {
	m.change(func() {
		text := string(textfile.Clean(content))
		m.add(append(passwordsIn(text), text)...)
		for _, match := range setting.FindAllStringSubmatch(text, -1) {
			m.add(match[1])
		}
	})
}

// LearnPublic remembers words that the log shows anyway, such as the names of elements.
func (m *Mask) LearnPublic(words ...string) {
	m.change(func() { m.public = append(m.public, strings.ToLower(strings.Join(words, " "))) })
}

func (m *Mask) add(values ...string) {
	for line := range strings.Lines(strings.Join(values, "\n")) {
		if line = strings.TrimSpace(line); len(line) >= minLength {
			m.secrets = append(m.secrets, line)
		}
	}
}

// change runs learn, and then decides anew where each secret is hidden.
func (m *Mask) change(learn func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	learn()
	for _, list := range []*[]string{&m.secrets, &m.declared, &m.public} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	var words []string
	m.everywhere = nil
	for _, value := range m.secrets {
		if m.isCommonplace(value) {
			words = append(words, value)
		} else {
			m.everywhere = append(m.everywhere, spellings(value)...)
		}
	}
	slices.SortFunc(m.everywhere, func(a, b string) int { return len(b) - len(a) })
	m.inContext = asPassword(words)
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
	for _, value := range m.everywhere {
		text = strings.ReplaceAll(text, value, Hidden)
	}
	if m.inContext != nil {
		text = m.inContext.ReplaceAllString(text, "${1}"+Hidden+"${2}")
	}
	if strings.HasPrefix(text, "+") {
		text = tracedAssignment.ReplaceAllStringFunc(text, m.hideAssignment)
	}
	return hideInURLs(text)
}

func (m *Mask) hideAssignment(assignment string) string {
	name, value, _ := strings.Cut(assignment, "=")
	if len(value) >= minLength && isWhole(strings.TrimPrefix(name, "'"), strings.Trim(value, "'"), m.declared) && !isLoopKey(name) {
		return name + "=" + Hidden
	}
	return assignment
}

// isLoopKey spares the scripts' own "key=name", which is seldom a secret.
func isLoopKey(name string) bool { return name == "key" }

// Variable returns a variable's value, fit for a record.
func (m *Mask) Variable(name, value string) string {
	m.mu.RLock()
	whole := isWhole(name, value, m.declared)
	m.mu.RUnlock()
	if whole {
		return Hidden
	}
	return m.Apply(value)
}
