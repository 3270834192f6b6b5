package cache

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/internal/elementfile/cachenote"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// The kinds of input. They are stored, so their spelling must stay.
const (
	// These make the key.
	kindIngot    = "ingot"
	kindHook     = "hook"
	kindUmask    = "umask"
	kindSource   = "source"
	kindHost     = "host"
	kindHostFile = "host-file"
	kindVariable = "variable"
	kindListed   = "listed"
	kindImage    = "image"

	// These are learned by running the step.
	kindFile   = "file"
	kindFolder = "folder"
	// kindVariablesOf is the variables that a file which the step read names.
	kindVariablesOf = "variables-of"
	// kindScripts is the variables that the packages' install scripts name.
	kindScripts = "install-scripts"
	// kindEverything stands for all that a third party's code can depend on,
	// where a built-in step turned out to open some.
	kindEverything = "everything"
)

// facts is all that is known of a step before it runs.
type facts struct {
	Step
	env environ.Env
	// text is the hook, and the helpers that it names.
	text  string
	code  code
	notes cachenote.Notes
	// builtIn is set if all of text is Ingot's own.
	builtIn bool
	// planted is what the files that third parties have put in the image name.
	planted *code
	// configured is what third parties' files in environment.d set or name.
	configured names
	// ignored is the user's patterns for variables that cannot matter.
	ignored []string

	ingot, source, kernel, nameServers, image string
	// hostFiles and listed are inputs already.
	hostFiles, listed []stepstore.Input
}

// keyInputs lists what the step's key is the digest of.
func (f *facts) keyInputs() []stepstore.Input {
	var inputs []stepstore.Input
	add := func(kind, name string, value ...any) {
		inputs = append(inputs, stepstore.Input{Kind: kind, Name: name, Digest: digest(value...)})
	}
	add(kindIngot, "", f.ingot, f.InImage)
	inputs = append(inputs, stepstore.Input{Kind: kindHook, Digest: f.hookDigest()})
	add(kindUmask, "", f.Umask, f.Dir)
	add(kindSource, "", f.source)
	for _, name := range f.counted() {
		add(kindVariable, name, f.env[name])
	}
	// The image borrows both from the host, and hooks seldom look at them.
	if !f.builtIn && (f.code.hasAny("uname", "osrelease") || f.planted.hasAny("uname")) {
		add(kindHost, "kernel", f.kernel)
	}
	if !f.builtIn && (f.code.hasAny("resolv") || f.planted.hasAny("resolv")) {
		add(kindHost, "name servers", f.nameServers)
	}
	inputs = slices.Concat(inputs, f.hostFiles, f.listed)
	add(kindImage, "", f.image)
	return inputs
}

func (f *facts) hookDigest() string { return digest(f.Name, f.text) }

// counted returns the variables that are part of the key, of those that are set.
func (f *facts) counted() []string {
	return slices.DeleteFunc(f.env.Names(), func(name string) bool { return !f.counts(name) })
}

func (f *facts) counts(variable string) bool {
	switch {
	case variable == "SOURCE_DATE_EPOCH" || variable == "INGOT_ARCH":
		return true
	case f.cannotMatter(variable):
		return false
	case f.isNamed(variable):
		return true
	case f.builtIn:
		return f.InImage && forPackageTools().MatchString(variable)
	case f.notes.Variables != nil:
		return false
	}
	return topicOf(variable) == unknown && !cachenote.Matches(f.ignored, variable)
}

// cannotMatter holds built-in hooks to what we know of them: tracing, and where
// the caller keeps things, never change what they make.
func (f *facts) cannotMatter(variable string) bool {
	return f.builtIn && (topicOf(variable) == run || slices.Contains(f.notes.Ignored, "$"+variable) ||
		!f.InImage && (variable == "PATH" || variable == "HOME"))
}

// isNamed reports whether there is evidence that the step reads a variable.
// No list overrides that.
func (f *facts) isNamed(variable string) bool {
	if f.code.names(variable) || cachenote.Matches(f.notes.Variables, variable) || f.InImage && f.planted.names(variable) {
		return true
	}
	return !f.builtIn && (f.code.readsAll || f.configured[variable] && f.notes.Variables == nil)
}

func digest(values ...any) string {
	hash := sha256.New()
	for _, value := range values {
		fmt.Fprintf(hash, "%#v\n", value)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
