package builder

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/finish/normalise"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/text/textfile"
)

func (p *plan) planEpoch() {
	if !p.clampTimes {
		return
	}
	// Hooks hand it to programs that take nothing but digits.
	p.env["SOURCE_DATE_EPOCH"] = fmt.Sprint(p.time.Unix())
	if p.time.After(time.Now()) {
		p.warnings = append(p.warnings, fmt.Sprintf(
			"SOURCE_DATE_EPOCH is %s, which is in the future, so files keep the time of this build and the next will differ; give a past time in seconds",
			p.time.UTC().Format(time.DateTime)))
	}
}

var (
	// runSetting variables say how a build is run, not what it makes.
	runSetting = regexp.MustCompile(`^DIB_(.*CACHE.*|LOCKFILES|OFFLINE|NO_TMPFS|MIN_TMPFS|DEBUG_TRACE|QUIET|NO_TIMESTAMP|` +
		`SHOW_IMAGE_USAGE.*|CHECKSUM|MANIFEST_SAVE_DIR|PYTHON_EXEC|ARGS|ENV)$`)
	absolutePath = regexp.MustCompile(`^(/|file:|[a-z-]+:/[^/])`)
)

// steadyVariables keeps the caller, and the orders that Perl and Python draw
// at random, out of an image that has to be reproducible.
func (b *build) steadyVariables() error {
	if !b.clampTimes {
		return nil
	}
	settings := b.initialSettings()
	for name, value := range settings {
		if runSetting.MatchString(name) {
			delete(settings, name)
		} else if absolutePath.MatchString(value) {
			settings[name] = "(a path)"
		}
	}
	b.env = b.env.With(environ.Env{
		"DIB_ENV": settings.Declare(), "DIB_ARGS": b.report.secrets.Apply(b.Options.contentArguments()), "TZ": "UTC",
	})
	b.env.SetDefault("PERL_HASH_SEED", "0")
	b.env.SetDefault("PYTHONHASHSEED", "0")
	return nil
}

// contentArguments is a command line for the options that shape the image.
func (o Options) contentArguments() string {
	var words []string
	if o.SkipBase {
		words = append(words, "-n")
	}
	for _, flag := range [][2]string{
		{"-a", o.Arch}, {"-p", strings.Join(textfile.Items(o.Packages...), ",")},
		{"--install-type", o.InstallType}, {"--ramdisk-element", o.RamdiskElement},
		{"--image-size", o.ImageSize}, {"--image-extra-size", o.ImageExtraSize},
		{"--root-label", o.RootLabel}, {"--mkfs-options", o.MkfsOptions},
		{"--mkfs-journal-size", o.JournalSize}, {"--max-online-resize", o.MaxOnlineResize},
	} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	return strings.Join(append(words, strings.Fields(strings.Join(o.Elements, " "))...), " ")
}

// normaliseFiles takes out what must not be shared by nodes, or by builds.
func (b *build) normaliseFiles() error {
	if err := normalise.Identity(root, b.report.Warn); err != nil || !b.clampTimes {
		return err
	}
	return normalise.Leftovers(root, b.time)
}

// normaliseTimes clamps the listed tree, for every output alike.
func (b *build) normaliseTimes(t *tree.Tree) error {
	if !b.clampTimes {
		return nil
	}
	return normalise.Times(t, b.time)
}
