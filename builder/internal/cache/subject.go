package cache

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/version"
)

// Comments by which a built-in hook narrows its inputs.
var (
	// With "cache: ask", a host-side hook promises to change only the image, and
	// to print all that it would take from the host when run with --print-key.
	asksForKey = regexp.MustCompile(`(?m)^# cache: ask\b`)
	// "cache: ignore PATTERN... !PATH..." names files of the image that cannot
	// matter to the hook.
	ignoredPaths = regexp.MustCompile(`(?m)^# cache: ignore (.*)$`)
)

// subject is a step with what the cache has worked out about it.
type subject struct {
	Step
	*Cache
	env environ.Env
	// text is the hook, and the helpers in bin/ that it names.
	text string
	// builtIn is set if all of text is Ingot's own.
	builtIn bool
	hostKey string

	inputs []stepstore.Input
	key    string
}

func (c *Cache) examine(step Step) (*subject, error) {
	if err := c.hooks.refresh(); err != nil {
		return nil, err
	}
	s := &subject{Step: step, Cache: c, env: environ.Parse(step.Env), text: strings.Join(step.Command, " "), builtIn: true}
	if step.Command == nil {
		s.text, s.builtIn = c.hooks.text(step.Name), c.hooks.isBuiltIn(step.Name)
	}
	for _, helper := range c.hooks.helpersOf(s.text) {
		s.text += "\n" + c.hooks.text(helper)
		s.builtIn = s.builtIn && c.hooks.isBuiltIn(helper)
	}
	return s, nil
}

// eligible reports whether the step may be replayed, and if not, why; the
// reason is empty where it is too ordinary to mention.
func (s *subject) eligible() (why string, ok bool) {
	switch {
	case s.InImage:
	case !s.builtIn:
		return "a hook on the host can read anything", false
	case !asksForKey.MatchString(s.text):
		return "", false
	default:
		var err error
		if s.hostKey, err = s.Ask("--print-key"); err != nil || s.hostKey == "" {
			return "its source cannot be checked for changes", false
		}
	}
	why = s.outsideInfluence()
	return why, why == ""
}

// settleKey gathers the inputs that are known before the step runs.
func (s *subject) settleKey() {
	add := func(kind, name string, value ...any) {
		s.inputs = append(s.inputs, stepstore.Input{Kind: kind, Name: name, Digest: digest(value...)})
	}
	add(kindSetting, "the version of Ingot", version.String(), s.InImage)
	add(kindSetting, "the hook", s.Name, s.text)
	add(kindSetting, "its umask or directory", s.Umask, s.Dir)
	add(kindSetting, "its source", s.hostKey)
	for _, name := range s.countedVariables() {
		add(kindVariable, name, s.env[name])
	}
	if !s.builtIn {
		var host unix.Utsname
		_ = unix.Uname(&host)
		add(kindSetting, "the host's kernel or name servers", host.Release, s.tree.Lent.Content)
	}
	add(kindSetting, "the list of the elements' files", s.hooks.listing(s.mayLookFor, !s.builtIn && readsSizes.MatchString(s.text)))
	add(kindSetting, "the image so far", s.tree.Digest(s.ignored()))
	s.key = digest(s.inputs)
}

// readsSizes finds the commands that look at a file without opening it.
var readsSizes = regexp.MustCompile(`\b(stat|du|ls|getsize|st_size)\b|-size\b|%s.*-printf|-printf.*%s`)

// mayLookFor reports whether the step could test for a file of the hooks tree.
// A built-in hook spells out the top-level name, and never looks for other hooks.
func (s *subject) mayLookFor(file *hooksFile) bool {
	top, _, _ := strings.Cut(file.path, "/")
	return !s.builtIn || !file.isHook() && top != environmentDir && top != binDir && strings.Contains(s.text, "/"+top)
}

func (s *subject) ignored() func(string) bool {
	match := ignoredPaths.FindStringSubmatch(s.text)
	if match == nil || !s.builtIn {
		return nil
	}
	patterns := strings.Fields(match[1])
	return func(name string) (ignored bool) {
		for _, pattern := range patterns {
			if pattern == "!"+name {
				return false
			}
			if dir := path.Dir(pattern); !ignored && strings.HasPrefix(name, dir) {
				ignored, _ = path.Match(pattern, name)
			}
		}
		return ignored
	}
}

func digest(values ...any) string {
	hash := sha256.New()
	for _, value := range values {
		fmt.Fprintf(hash, "%#v\n", value)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// runWatched runs the step and returns its record, or why it must not be kept.
func (s *subject) runWatched() (record *stepstore.Record, why string, err error) {
	record = &stepstore.Record{Key: s.key, Step: s.Name, Created: time.Now()}
	mounts := s.mounts()
	network := &networkWatch{subject: s}
	if !s.Sandbox.WatchNetwork(network.observe) {
		network.unknown = "this host does not show whether it uses the network"
	}
	s.hooks.forgetEvents()
	record.Warnings, err = s.Run()
	s.Sandbox.WatchNetwork(nil)
	opened, hooksProblem := s.hooks.events()
	if err != nil {
		return nil, "", err
	}
	record.Elapsed = time.Since(record.Created)

	indexes, download := network.result()
	switch why := s.outsideInfluence(); {
	case why != "":
		return nil, why, nil
	case s.mounts() != mounts:
		return nil, "it changed the mounts", nil
	case hooksProblem != "":
		return nil, hooksProblem, nil
	case download != "" && s.MaxAge == 0:
		return nil, download + " (see --cache-max-age)", nil
	}
	record.Downloaded, record.Inputs = download != "", append(s.observedInputs(opened), indexes...)
	return record, "", nil
}
