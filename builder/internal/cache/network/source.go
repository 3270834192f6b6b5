package network

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/fetch/aptrepo"
	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/text/secret"
)

// source is a request as it is stored. In place of each secret it says where
// the build that replays the step will find it.
type source struct {
	question
	// Name is for people.
	Name     string            `json:"name"`
	URL      recipe            `json:"url"`
	Header   map[string]recipe `json:"header,omitempty"`
	User     recipe            `json:"user,omitempty"`
	Password recipe            `json:"password,omitempty"`
	CertFile string            `json:"cert_file,omitempty"`
	KeyFile  string            `json:"key_file,omitempty"`
	Insecure bool              `json:"insecure,omitempty"`
	// Roots are kept since the step may itself have installed them.
	Roots   [][]byte `json:"roots,omitempty"`
	Private bool     `json:"private,omitempty"`

	// Kept says that the image has this state of an apt source's lists after the step.
	Kept bool `json:"kept,omitempty"`
	// Lists is the name of those lists, where the URL does not give it.
	Lists string `json:"lists,omitempty"`
	// Choice is nil if any change of the index counts.
	Choice *choice `json:"choice,omitempty"`

	digest string
}

// recipe spells a text.
type recipe []piece

// piece is plain text, the value of a variable, or a part of the step's code.
type piece struct {
	Text     string `json:"text,omitempty"`
	Variable string `json:"variable,omitempty"`
	Start    int    `json:"start,omitempty"`
	End      int    `json:"end,omitempty"`
}

func (r recipe) spell(step *Step) string {
	var text strings.Builder
	for _, p := range r {
		text.WriteString(p.Text + step.Env[p.Variable])
		if 0 <= p.Start && p.Start < p.End && p.End <= len(step.Text) {
			text.WriteString(step.Text[p.Start:p.End])
		}
	}
	return text.String()
}

func (r recipe) isPlain() bool {
	return !slices.ContainsFunc(r, func(p piece) bool { return p.Text == "" })
}

var punctuation = regexp.MustCompile(`^\W*$`)

// conceal returns a recipe for text that holds no secret, if there is one.
// Unless all of the text is private, only known secrets are kept out.
func (s *Step) conceal(text string, private bool) (recipe, bool) {
	switch start := strings.Index(s.Text, text); {
	case text == "":
		return nil, true
	case punctuation.MatchString(text), !private && s.Secrets.Apply(text) == text:
		return recipe{{Text: text}}, true
	case start >= 0:
		return recipe{{Start: start, End: start + len(text)}}, true
	}
	const shortest = 3
	longestFirst := slices.SortedFunc(maps.Keys(s.Env), func(a, b string) int {
		return cmp.Or(len(s.Env[b])-len(s.Env[a]), cmp.Compare(a, b))
	})
	for _, name := range longestFirst {
		if before, after, found := strings.Cut(text, s.Env[name]); found && len(s.Env[name]) >= shortest {
			left, leftOK := s.conceal(before, private)
			right, rightOK := s.conceal(after, private)
			return slices.Concat(left, recipe{{Variable: name}}, right), leftOK && rightOK
		}
	}
	return nil, false
}

var harmlessHeader = regexp.MustCompile(`(?i)^(accept.*|user-agent|cache-control|pragma|content-type|host)$`)

// store returns the request as a source, unless that would store a secret.
func (r request) store(step *Step) (s source, ok bool) {
	s = source{
		question: r.question, Name: step.Secrets.Apply(download.Redact(r.URL)), Header: map[string]recipe{},
		CertFile: r.Access.CertFile, KeyFile: r.Access.KeyFile, Insecure: r.Access.Insecure, Roots: r.roots,
	}
	if r.Probe == aptProbe && r.Local != aptrepo.ListPath(r.URL) {
		s.Lists = step.Secrets.Apply(r.Local)
	}
	path, _, _ := strings.Cut(r.URL, "?")
	start, startOK := step.conceal(path, false)
	query, queryOK := step.conceal(r.URL[len(path):], secret.InURL(r.URL))
	if s.URL = slices.Concat(start, query); !startOK || !queryOK {
		return s, false
	}
	s.Private = !s.URL.isPlain() || r.Access.User+r.Access.Password+r.Access.CertFile != ""
	for name, value := range r.Header {
		if s.Header[name], ok = step.conceal(value, !harmlessHeader.MatchString(name)); !ok {
			return s, false
		}
		s.Private = s.Private || !s.Header[name].isPlain()
	}
	user, userOK := step.conceal(r.Access.User, true)
	password, passwordOK := step.conceal(r.Access.Password, true)
	// Any other login will be looked for in the image's files.
	if userOK && passwordOK {
		s.User, s.Password = user, password
	}
	return s, true
}

// request undoes store. The proxy is always that of the present build.
func (s source) request(step *Step) request {
	r := request{question: s.question, URL: s.URL.spell(step), roots: s.Roots}
	r.Access = probes[s.Probe].configured(step, r.URL)
	if s.User != nil || s.Password != nil {
		r.Access.User, r.Access.Password = s.User.spell(step), s.Password.spell(step)
	}
	r.Access.CertFile, r.Access.KeyFile, r.Access.Insecure = s.CertFile, s.KeyFile, s.Insecure
	for name, value := range s.Header {
		r.setHeader(name, value.spell(step))
	}
	if s.Probe == aptProbe {
		r.Local = cmp.Or(s.Lists, aptrepo.ListPath(r.URL))
	}
	return r
}

func (r *request) setHeader(name, value string) {
	if r.Header == nil {
		r.Header = map[string]string{}
	}
	r.Header[name] = value
}

func (s source) input(digest string) stepstore.Input {
	name, _ := json.Marshal(s) // Plain data always encodes.
	return stepstore.Input{Kind: Kind, Name: string(name), Digest: digest}
}

// decode returns the sources among inputs. One that cannot be read stands as a
// download that nobody can ask for.
func decode(inputs []stepstore.Input) (sources []source) {
	for _, input := range inputs {
		if input.Kind != Kind {
			continue
		}
		var s source
		if json.Unmarshal([]byte(input.Name), &s) != nil || probes[s.Probe] == nil {
			s = source{question: question{Probe: webProbe}, Name: "a server"}
		}
		s.digest = input.Digest
		sources = append(sources, s)
	}
	return sources
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}
