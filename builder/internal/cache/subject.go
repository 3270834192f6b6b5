package cache

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/elementfile/cachenote"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/version"
)

// subject is a step with what the cache has worked out about it.
type subject struct {
	facts
	*Cache
	inputs []stepstore.Input
	key    string
	// foreign is the part of the step's code that is a third party's.
	foreign     code
	foreignText string
	// fetched is set once a result has come from a registry.
	fetched bool
}

func (c *Cache) examine(step Step) (s *subject, err error) {
	if err := c.hooks.refresh(); err != nil {
		return nil, err
	}
	s = &subject{Cache: c, facts: facts{
		Step: step, env: environ.Parse(step.Env), builtIn: true, planted: &c.plantedForAll, ignored: c.Ignore,
		configured: c.hooks.configuredVariables(),
	}}
	own := c.hooks.read(step.Name)
	if step.Command != nil {
		own = &hooksText{text: strings.Join(step.Command, " "), builtIn: true}
	}
	if s.notes, err = cachenote.Read(own.text); err != nil {
		return nil, fmt.Errorf("%s: in \"# cache: variables\", %w", step.Name, err)
	}
	for _, part := range append([]*hooksText{own}, c.hooks.helpersOf(own)...) {
		s.text += part.text + "\n"
		s.code.add(part.code)
		if !part.builtIn {
			s.builtIn, s.foreignText = false, s.foreignText+part.text+"\n"
			s.foreign.add(part.code)
		}
	}
	if own.text == "" {
		// A compiled hook, or one with an archive at its end, has no text to stand for it.
		s.text += c.hooks.contentDigest(step.Name)
	}
	if !s.builtIn {
		// Built-in helpers name DIB_DEBUG_TRACE and its kin, to no effect on the image.
		maps.DeleteFunc(s.code.words, func(word string, _ bool) bool { return !s.foreign.words[word] && s.isSet(word) && topicOf(word) == run })
		s.code.readsAll, s.planted = s.foreign.readsAll, &c.plantedForHooks
	}
	return s, nil
}

func (f *facts) isSet(variable string) bool {
	_, set := f.env[variable]
	return set
}

// declaredObstacle says why a step of this kind is never replayed, if it is not.
func (s *subject) declaredObstacle() *buildrecord.Cause {
	switch {
	case s.notes.Never:
		return &buildrecord.Cause{Kind: buildrecord.DeclaredSo}
	case s.InImage, s.notes.Files != nil, s.builtIn && s.notes.Ask:
		return nil
	case s.builtIn:
		return &buildrecord.Cause{Kind: buildrecord.AlwaysRuns}
	}
	return &buildrecord.Cause{Kind: buildrecord.OnHost}
}

// obstacle says why the step cannot be replayed now, if anything does.
func (s *subject) obstacle() *buildrecord.Cause {
	if obstacle := s.declaredObstacle(); obstacle != nil {
		return obstacle
	}
	if s.builtIn && s.notes.Ask {
		var err error
		if s.source, err = s.Ask("--print-key"); err != nil || s.source == "" {
			return &buildrecord.Cause{Kind: buildrecord.SourceUnseen}
		}
	}
	return s.outsideInfluence()
}

// settleKey gathers the facts that take a look at the host or the image.
func (s *subject) settleKey() {
	var host unix.Utsname
	_ = unix.Uname(&host)
	s.ingot, s.kernel, s.nameServers = version.String(), string(host.Release[:]), string(s.tree.Lent.Content)
	s.image = fmt.Sprintf("%x", s.tree.Digest(s.ignoredPaths()))
	for _, pattern := range s.notes.Files {
		s.hostFiles = append(s.hostFiles, stepstore.Input{Kind: kindHostFile, Name: pattern, Digest: s.hostFilesDigest(pattern)})
	}
	s.hostFiles = append(s.hostFiles, s.pipCacheInputs()...)
	s.listed = s.hooks.listed(s.mayLookFor(), !s.builtIn && s.foreign.hasAny("stat", "du", "ls", "find", "getsize", "st_size"))
	s.inputs = s.keyInputs()
	s.key = digest(s.inputs)
}

// hostFilesDigest covers the files that a pattern matches, and all below them.
func (s *subject) hostFilesDigest(pattern string) string {
	var found []any
	matches, _ := filepath.Glob(os.Expand(pattern, func(name string) string { return s.env[name] }))
	for _, match := range matches {
		top, _ := filepath.EvalSymlinks(match)
		_ = filepath.Walk(top, func(name string, info os.FileInfo, err error) error {
			if err != nil {
				found = append(found, err.Error())
				return nil //nolint:nilerr // that it cannot be read is what the hook sees too
			}
			target, _ := os.Readlink(name)
			var content snapshot.Content
			if real, _ := filepath.EvalSymlinks(name); real != "" {
				content, _ = snapshot.Describe(real)
			}
			found = append(found, filepath.Base(match)+strings.TrimPrefix(name, top), info.Mode(), target, content.Hash)
			return nil
		})
	}
	return digest(found...)
}

// notLookedFor are the parts of the hooks tree that have a use of their own. A
// hook that tests for a file there spells out a word of the name.
var notLookedFor = anyOf(
	`static|bin|environment\.d|init-scripts|os-(refresh|apply)-config|test-elements|(?i:readme.*|license.*)`,
	`element-(deps|provides|host-tools)|package-installs\..*|pkg-map|svc-map|block-device-.*\.yaml|source-repository-.*|ingot-agent\.bin`,
)

var systemBin = regexp.MustCompile(`(?m)(/usr(/local)?|[\s!"'=:])/s?bin\b`)

// mayLookFor returns a test for the files of the hooks tree whose presence the
// step could check without opening anything.
func (s *subject) mayLookFor() func(*hooksFile) bool {
	knowsTheWay := s.foreign.hasAny("in_target", "0", "BASH_SOURCE", "__file__", "argv", "TMP_HOOKS_PATH") || s.planted.hasAny("in_target") ||
		slices.ContainsFunc(s.env.Names(), func(name string) bool { return s.foreign.names(name) && strings.Contains(s.env[name], hooksMountPoint) })
	own := systemBin.ReplaceAllString(s.foreignText, "")
	return func(file *hooksFile) bool {
		top, _, _ := strings.Cut(file.path, "/")
		switch {
		case s.builtIn:
			// A built-in hook spells out the top-level name, and never looks for other hooks.
			return !file.isHook() && top != environmentDir && top != binDir && strings.Contains(s.text, "/"+top)
		case !knowsTheWay:
			return false
		case file.isHook():
			return file.path != s.Name && !file.mode.IsDir() && strings.Contains(own, path.Base(file.path))
		case notLookedFor().MatchString(top):
			return strings.Contains(own, top)
		}
		return file.path != "."
	}
}

// ignoredPaths returns a test for the image's files that cannot matter, or nil.
func (s *subject) ignoredPaths() func(string) bool {
	if !s.builtIn || !slices.ContainsFunc(s.notes.Ignored, path.IsAbs) {
		return nil
	}
	return func(name string) (ignored bool) {
		for _, pattern := range s.notes.Ignored {
			if exception, is := strings.CutPrefix(pattern, "!"); is && exception == name {
				return false
			}
			if !ignored && strings.HasPrefix(name, path.Dir(pattern)) {
				ignored, _ = path.Match(pattern, name)
			}
		}
		return ignored
	}
}
