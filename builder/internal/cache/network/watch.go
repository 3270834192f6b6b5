package network

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// Watch follows one step as it runs.
type Watch struct {
	session *Session
	step    *Step
	// dpkg is the state of the installed packages before the step.
	dpkg dpkgState

	mu sync.Mutex
	// asked has the answers from before the step's own connections, by identity.
	asked   map[string]asked
	unknown string
	// anyPackage is set once apt was asked for more than packages by name.
	anyPackage bool
}

type asked struct {
	request
	client string
	before *answer
}

// Watch starts to follow a step.
func (s *Session) Watch(step *Step) *Watch {
	s.forgetFailures()
	return &Watch{session: s, step: step, dpkg: readDpkgState(step.Image), asked: map[string]asked{}}
}

// Observe runs while a connection waits, so that no answer is newer than the one
// that the client goes on to get.
func (w *Watch) Observe(connection chroot.Connection) {
	w.mu.Lock()
	defer w.mu.Unlock()
	connection.Command = program(connection.Command)
	client := clientName(connection.Command)
	if !w.step.InImage && client == "ingot-tool" {
		return // Its download is the one whose digest --print-key gave.
	}
	for _, name := range slices.Sorted(maps.Keys(probes)) {
		if requests, claimed := probes[name].claim(w.step, connection); claimed {
			w.anyPackage = w.anyPackage || name == aptProbe && choosesByPattern(connection.Parent)
			w.askFirst(client, requests)
			return
		}
	}
	w.unknown = cmp.Or(w.unknown, client)
}

func (w *Watch) askFirst(client string, requests []request) {
	for _, r := range requests {
		if _, known := w.asked[r.identity()]; !known {
			w.asked[r.identity()] = asked{r, client, w.session.ask(w.step, r)}
		}
	}
	for _, r := range requests {
		<-w.asked[r.identity()].before.begun
	}
}

// Blind says that some of the step's connections cannot be seen.
func (w *Watch) Blind() { w.unknown = "a program that this host cannot watch" }

var (
	emulator    = regexp.MustCompile(`^qemu-\w+(-static)?$|-binfmt-P$`)
	interpreter = regexp.MustCompile(`^(platform-)?python[\d.]*$`)
)

// program returns a command line without the emulator and interpreter that run it.
func program(command []string) []string {
	if len(command) > 1 && emulator.MatchString(path.Base(command[0])) {
		command = command[1:]
		// With binfmt's P flag, the program's own name follows its path.
		if len(command) > 1 && path.Base(command[0]) == path.Base(command[1]) {
			command = slices.Delete(slices.Clone(command), 1, 2)
		}
	}
	if len(command) > 1 && interpreter.MatchString(path.Base(command[0])) && !slices.Contains(command[:2], "-c") {
		if script := slices.IndexFunc(command[1:], func(word string) bool { return !strings.HasPrefix(word, "-") }); script >= 0 {
			return command[1+script:]
		}
	}
	return command
}

func clientName(command []string) string {
	switch name := path.Base(command[0]); {
	case strings.HasPrefix(command[0], aptMethods):
		return "apt"
	case strings.HasPrefix(name, "git-remote-"):
		return "git"
	default:
		return name
	}
}

// Code is what a step that has run may have asked apt for.
type Code struct {
	// Foreign is all the third parties' text that it has seen: its own, the files
	// that it opened, and the values of the variables that those name.
	Foreign string
	// WholeIndex is set if it says that any change of an index matters.
	WholeIndex bool
}

// Result returns the step's inputs, and names a client whose downloads they do not cover.
func (w *Watch) Result(code Code) (inputs []stepstore.Input, unknown string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	indexes, usedApt := map[string]index{}, false
	add := func(client string, r request, digest string, adjust func(*source)) {
		source, ok := r.store(w.step)
		if !ok || digest == "" {
			w.unknown = cmp.Or(w.unknown, client+", from "+source.Name+",")
			return
		}
		adjust(&source)
		inputs = append(inputs, source.input(digest))
	}
	for _, id := range slices.Sorted(maps.Keys(w.asked)) {
		a := w.asked[id]
		digest := w.settle(&a)
		usedApt = usedApt || a.Probe == aptProbe
		if digest != "" && (a.Probe == dnfProbe || a.Probe == aptProbe && keptDigest(w.step.Image, a.Local) == digest) {
			indexes[a.URL] = index{a.request, digest}
		} else {
			add(a.client, a.request, digest, func(*source) {})
		}
	}
	maps.Copy(w.session.indexes, indexes)
	wanted := w.wantedPackages(code, usedApt)
	for _, url := range slices.Sorted(maps.Keys(w.session.indexes)) {
		i := w.session.indexes[url]
		if i.Probe == dnfProbe && (w.step.InImage || indexes[url].digest != "") {
			add(dnfProbe, i.request, i.digest, func(*source) {})
		} else if kept := keptDigest(w.step.Image, i.Local); i.Probe == aptProbe && wanted != nil && kept != "" {
			add(aptProbe, i.request, kept, func(s *source) { s.Kept, s.Choice = true, w.session.apt.choose(w.step.Image, i.Local, wanted) })
		}
	}
	if w.session.offline && usesDnf(w.step) {
		w.unknown = cmp.Or(w.unknown, "dnf, while offline,")
	}
	return inputs, w.unknown
}

// settle returns the digest of what the client got, or nothing if that is not certain.
func (w *Watch) settle(a *asked) string {
	digest := a.before.wait().digest
	a.roots = a.before.roots
	switch {
	case digest == "":
	case a.Probe == dnfProbe && !dnfAgrees(w.step.Image, a.Local, digest):
		return ""
	case !a.isIndex() && ask(w.step, a.request).wait().digest != digest:
		return ""
	}
	return digest
}
