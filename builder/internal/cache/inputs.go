package cache

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// The kinds of input. The first two are part of the key; the others are learned
// by running the step. They are stored, so their spelling must stay.
const (
	kindSetting  = "setting"
	kindVariable = "variable"

	kindFile   = "file"
	kindFolder = "folder"
	// kindVariablesOf is the variables that a file which the step read names.
	kindVariablesOf = "variables-of"
	// kindEverything stands for all that a third party's code can depend on,
	// where a built-in step turned out to open some.
	kindEverything = "everything"
	kindIndex      = "index"

	// kindObstacle appears only in a history: why the step was not kept.
	kindObstacle = "obstacle"
)

// observedInputs turns what the step opened in the hooks tree into inputs.
func (s *subject) observedInputs(opened []*hooksFile) []stepstore.Input {
	var inputs []stepstore.Input
	add := func(kind, name string) {
		input := stepstore.Input{Kind: kind, Name: name}
		input.Digest = s.current(input)
		inputs = append(inputs, input)
	}
	foreignCode := false
	for _, file := range opened {
		switch {
		case file.path == s.Name:
		case file.mode.IsDir():
			add(kindFolder, file.path)
		default:
			add(kindFile, file.path)
			if s.hooks.text(file.path) != "" {
				add(kindVariablesOf, file.path)
			}
			foreignCode = foreignCode || file.isProgram() && !s.hooks.isBuiltIn(file.path)
		}
	}
	// These two only copy what they open.
	if s.builtIn && foreignCode && !strings.HasSuffix(s.Name, "-install-bin") && !strings.HasSuffix(s.Name, "-install-static-files") {
		add(kindEverything, "")
	}
	return inputs
}

// current returns the digest that an observed input has now.
func (s *subject) current(input stepstore.Input) string {
	switch input.Kind {
	case kindFile:
		return s.hooks.contentDigest(input.Name)
	case kindFolder:
		// Built-in hooks list a phase's folder for package lists, not for hooks.
		return s.hooks.listing(func(f *hooksFile) bool { return f.parent() == input.Name && (!s.builtIn || !f.isHook()) }, false)
	case kindVariablesOf:
		return s.valuesDigest(s.spelledIn(s.hooks.text(input.Name)))
	case kindEverything:
		wide := *s
		wide.builtIn = false
		return digest(s.valuesDigest(wide.countedVariables()), s.hooks.listing(wide.mayLookFor, false))
	case kindIndex:
		return s.indexes.digest(input.Name)
	}
	return ""
}

func (s *subject) valuesDigest(names []string) string {
	var entries []string
	for _, name := range names {
		entries = append(entries, name+"="+s.env[name])
	}
	return digest(entries)
}

// outdated says why a stored result no longer holds, and is empty if it does.
func (s *subject) outdated(record *stepstore.Record) string {
	trusted := s.MaxAge > 0 && time.Since(record.Created) <= s.MaxAge
	if record.Downloaded && !trusted {
		return "what it downloaded may have changed"
	}
	for _, input := range record.Inputs {
		if input.Kind == kindIndex && (trusted || s.Offline) {
			continue
		}
		switch now := s.current(input); {
		case now == "" && input.Kind == kindIndex:
			return describe(input) + " cannot be read"
		case now != input.Digest:
			return describe(input) + " changed"
		}
	}
	return ""
}

func describe(input stepstore.Input) string {
	switch input.Kind {
	case kindVariable:
		return "the variable " + input.Name
	case kindFolder:
		return "the list of files in " + input.Name
	case kindVariablesOf:
		return "a variable named in " + input.Name
	case kindEverything:
		return "a variable or the list of the elements' files"
	case kindIndex:
		return "the package index at " + download.Redact(input.Name)
	}
	return input.Name
}

// explain says how a step's key differs from that of the image's last build.
func explain(before, now []stepstore.Input) string {
	var obstacle string
	if last := len(before) - 1; last >= 0 && before[last].Kind == kindObstacle {
		before, obstacle = before[:last], before[last].Name
	}
	if len(before) == 0 {
		return "it has not run before"
	}
	var changed []string
	for _, input := range slices.Concat(now, before) {
		if name := describe(input); slices.Contains(before, input) != slices.Contains(now, input) && !slices.Contains(changed, name) {
			changed = append(changed, name)
		}
	}
	const mostNamed = 3
	switch {
	case len(changed) == 0:
		return cmp.Or(obstacle, "its result is no longer in the cache")
	case len(changed) > mostNamed:
		changed = append(changed[:mostNamed], "more")
	}
	return strings.Join(changed, " and ") + " changed"
}

// isPrivate reports whether an input is the user's own, and so may be secret.
func (s *subject) isPrivate(input stepstore.Input) bool {
	switch input.Kind {
	case kindFile:
		return !s.hooks.isBuiltIn(input.Name)
	case kindVariablesOf:
		return s.holdCredential(s.spelledIn(s.hooks.text(input.Name)))
	case kindIndex:
		return hasUserInfo(input.Name)
	}
	return false
}
