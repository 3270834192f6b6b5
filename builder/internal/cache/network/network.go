// Package network tells the step cache whether the servers that a step used
// would answer the same today.
//
// A probe claims the connections of a client that it understands, and names the
// sources that the client reads. Each source becomes an input of the step, with
// a digest of the server's answer. A connection that no probe claims makes the
// step one whose downloads cannot be checked.
package network

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"sync"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/text/secret"
)

// Kind is that of this package's inputs. Their name is a [source] in JSON.
const Kind = "source"

// probe understands one family of clients.
type probe interface {
	// claim returns what the connecting process reads. It returns false for
	// another client, and for a use of its own that asking would not pin down.
	claim(step *Step, connection chroot.Connection) ([]request, bool)
	// configured returns what the image's files now say about reaching a URL.
	configured(step *Step, url string) asimage.Access
	// digest identifies the server's answer.
	digest(ctx context.Context, client *asimage.Client, r request) (string, error)
}

// The names of the probes are stored, so their spelling must stay.
const (
	aptProbe = "apt"
	dnfProbe = "dnf"
	gitProbe = "git"
	webProbe = "web"
)

var probes = map[string]probe{aptProbe: apt{}, dnfProbe: dnf{}, gitProbe: git{}, webProbe: web{}}

// Step is what the probes know of a step.
type Step struct {
	Image   fs.FS
	InImage bool
	Env     map[string]string
	// Text is the step's code, which its key covers.
	Text    string
	Secrets *secret.Mask
}

// request is a question for a server, secrets included.
type request struct {
	question
	URL    string
	Header map[string]string
	Access asimage.Access
	// roots are the authorities that only the image trusts.
	roots [][]byte
}

// question is the part of a request that holds no secret.
type question struct {
	Probe       string `json:"probe"`
	NoRedirects bool   `json:"no_redirects,omitempty"`
	// Branch is all that a git client fetches besides tags, and HiddenRefs says
	// that it fetches more than branches and tags.
	Branch     string `json:"branch,omitempty"`
	HiddenRefs bool   `json:"hidden_refs,omitempty"`
	// Local is where the image keeps an apt source's lists, or a dnf repository's id.
	Local string `json:"-"`
}

// identity is equal for requests that get the same answer.
func (r request) identity() string {
	id, _ := json.Marshal([]any{r.question, r.URL, r.Header, r.Access})
	return string(id)
}

func (r request) isIndex() bool { return r.Probe == aptProbe || r.Probe == dnfProbe }

func (r request) client(step *Step) *asimage.Client {
	return &asimage.Client{Access: r.Access, Image: step.Image, Env: step.Env, Header: maps.Clone(r.Header), NoRedirects: r.NoRedirects, Roots: r.roots}
}

// answer is a server's, as of one moment.
type answer struct {
	// begun is closed once the server has started to answer, and done once the rest is set.
	begun, done chan struct{}
	digest      string // empty if the server cannot be asked
	roots       [][]byte
}

// ask starts to put a question.
func ask(step *Step, r request) *answer {
	a := &answer{begun: make(chan struct{}), done: make(chan struct{})}
	begin := sync.OnceFunc(func() { close(a.begun) })
	client := r.client(step)
	if r.Probe == webProbe {
		// A large file is hashed while the step downloads it too.
		client.Answered = begin
	}
	go func() {
		defer close(a.done)
		defer begin()
		if digest, err := probes[r.Probe].digest(context.Background(), client, r); err == nil {
			a.digest, a.roots = digest, client.Roots
		}
	}()
	return a
}

func (a *answer) wait() *answer {
	<-a.done
	return a
}

// Session serves one build, in which each question is put once.
type Session struct {
	// Exact replays no step across a change of an apt index.
	Exact bool

	offline bool
	mu      sync.Mutex
	answers map[string]*answer
	// indexes are those that the steps so far have read, by their URL. Later
	// steps can use them without a connection.
	indexes map[string]index
	// changed has today's digest of each index that has changed in nothing that some step used.
	changed map[string]string
	apt     aptState
}

// NewSession starts a build's session. Offline, dnf may take old indexes from its cache.
func NewSession(offline bool) *Session {
	return &Session{
		offline: offline, answers: map[string]*answer{}, indexes: map[string]index{}, changed: map[string]string{},
		apt: aptState{offers: map[[2]string][]offer{}, newer: map[string]string{}, replayed: map[string][]*choice{}},
	}
}

// index is a package repository that the build uses.
type index struct {
	request
	digest string
}

func (s *Session) ask(step *Step, r request) *answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := r.identity()
	if s.answers[id] == nil {
		s.answers[id] = ask(step, r)
	}
	return s.answers[id]
}

// forgetFailures has a question that got no answer put again, since the step may mend the cause.
func (s *Session) forgetFailures() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.answers, func(_ string, a *answer) bool { return a.wait().digest == "" })
}

// Check asks the servers among a stored step's inputs, all at once, and says
// why the step no longer holds, if so.
func (s *Session) Check(step *Step, inputs []stepstore.Input) []buildrecord.Cause {
	sources := decode(inputs)
	for _, source := range sources {
		s.ask(step, s.requestFor(step, source))
	}
	var unreachable []buildrecord.Cause
	for _, source := range sources {
		r := s.requestFor(step, source)
		switch now := s.ask(step, r).wait(); {
		case now.digest == source.digest:
		case now.digest == "":
			unreachable = append(unreachable, buildrecord.Cause{Kind: buildrecord.Unreachable, Name: source.Name})
		case !r.isIndex():
			return []buildrecord.Cause{{Kind: buildrecord.RemoteChanged, Name: source.Name}}
		case source.Choice == nil || s.Exact:
			return []buildrecord.Cause{{Kind: buildrecord.IndexChanged, Name: source.Name}}
		default:
			if causes := s.apt.changes(step, r, source); causes != nil {
				return causes
			}
			s.changed[r.URL] = now.digest
		}
	}
	return unreachable
}

// requestFor asks for an index as the step that first read it did, whose code may hold the login.
func (s *Session) requestFor(step *Step, stored source) request {
	if known, found := s.indexes[stored.URL.spell(step)]; found && known.Probe == stored.Probe {
		return known.request
	}
	return stored.request(step)
}

// Replayed notes the inputs of a step that came from the cache.
func (s *Session) Replayed(step *Step, inputs []stepstore.Input) {
	for _, source := range decode(inputs) {
		r := s.requestFor(step, source)
		if r.Probe == dnfProbe || source.Choice != nil || source.Kept {
			s.indexes[r.URL] = index{r, source.digest}
		}
		if source.Choice != nil {
			s.apt.replayed[source.digest] = append(s.apt.replayed[source.digest], source.Choice)
		}
		if now := s.changed[r.URL]; source.Choice != nil && now != "" && now != source.digest {
			s.apt.newer[r.Local] = now
		}
	}
}

// IsPrivate reports whether an input was asked for with a secret.
func IsPrivate(input stepstore.Input) bool {
	sources := decode([]stepstore.Input{input})
	return len(sources) > 0 && sources[0].Private
}
