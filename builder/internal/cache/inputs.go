package cache

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/cache/network"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// observed returns an input that running the step has shown, as it is now.
func (s *subject) observed(kind, name string) stepstore.Input {
	input := stepstore.Input{Kind: kind, Name: name}
	input.Digest = s.current(input)
	return input
}

// openedInputs turns what the step opened in the hooks tree into inputs.
func (s *subject) openedInputs(opened []*hooksFile) (inputs []stepstore.Input) {
	foreignCode := false
	for _, file := range opened {
		switch {
		case file.path == s.Name:
		case file.mode.IsDir():
			inputs = append(inputs, s.observed(kindFolder, file.path))
		case s.builtIn && s.notes.Copies:
			inputs = append(inputs, s.observed(kindFile, file.path))
		default:
			inputs = append(inputs, s.observed(kindFile, file.path), s.observed(kindVariablesOf, file.path))
			foreignCode = foreignCode || file.isProgram() && !s.hooks.isBuiltIn(file.path)
		}
	}
	if s.builtIn && foreignCode {
		inputs = append(inputs, s.observed(kindEverything, ""))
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
		return digest(s.hooks.listed(func(f *hooksFile) bool { return f.parent() == input.Name && (!s.builtIn || !f.isHook()) }, false))
	case kindVariablesOf, kindScripts, kindEverything:
		var entries []string
		for _, name := range s.variablesOf(input) {
			entries = append(entries, fmt.Sprintf("%s=%.16s", name, digest(s.env[name])))
		}
		if input.Kind == kindEverything {
			entries = append(entries, digest(s.hooks.listed(func(f *hooksFile) bool { return !f.isHook() }, false)))
		}
		return strings.Join(entries, " ")
	}
	return ""
}

// variablesOf returns the variables, of those that are set, that an input stands for.
func (s *subject) variablesOf(input stepstore.Input) []string {
	var counts func(string) bool
	switch input.Kind {
	case kindVariablesOf:
		file := s.hooks.read(input.Name)
		counts = func(name string) bool {
			if file.builtIn {
				return file.code.names(name) && topicOf(name) != run && !s.cannotMatter(name)
			}
			return file.code.names(name) || file.code.readsAll
		}
	case kindScripts:
		counts = s.installScriptsRead(strings.Fields(input.Name))
	case kindEverything:
		wide := s.facts
		wide.builtIn, wide.code, wide.planted = false, code{}, &s.plantedForHooks
		counts = wide.counts
	default:
		return nil
	}
	return slices.DeleteFunc(s.env.Names(), func(name string) bool { return !counts(name) })
}

// outdated says why a stored result no longer holds, and is nil if it does.
func (s *subject) outdated(record *stepstore.Record) []buildrecord.Cause {
	for _, input := range record.Inputs {
		if now := s.current(input); input.Kind != network.Kind && now != input.Digest {
			return changes(input, now)
		}
	}
	return s.downloadsOutdated(record)
}
