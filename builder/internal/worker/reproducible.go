package worker

import (
	"regexp"

	"github.com/ingot/ingot/builder/internal/environ"
)

var (
	// runSetting variables say how a build is run, not what it makes.
	runSetting = regexp.MustCompile(`^DIB_(.*CACHE.*|LOCKFILES|OFFLINE|NO_TMPFS|MIN_TMPFS|DEBUG_TRACE|QUIET|NO_TIMESTAMP|` +
		`SHOW_IMAGE_USAGE.*|CHECKSUM|MANIFEST_SAVE_DIR|PYTHON_EXEC|ARGS|ENV)$`)
	absolutePath = regexp.MustCompile(`^(/|file:|[a-z-]+:/[^/])`)
)

// steadyVariables keeps the caller, and the orders that Perl and Python draw
// at random, out of an image that has to be reproducible.
func (b *build) steadyVariables() error {
	if !b.plan.Reproducible {
		return nil
	}
	b.env["TZ"] = "UTC"
	b.env.SetDefault("PERL_HASH_SEED", "0")
	b.env.SetDefault("PYTHONHASHSEED", "0")
	return nil
}

// steadySettings is the caller's DIB_ variables, without what differs between callers.
func (b *build) steadySettings() environ.Env {
	settings := b.initialSettings()
	for name, value := range settings {
		if runSetting.MatchString(name) {
			delete(settings, name)
		} else if absolutePath.MatchString(value) {
			settings[name] = "(a path)"
		}
	}
	return settings
}
