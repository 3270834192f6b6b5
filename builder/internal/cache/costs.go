package cache

import (
	"fmt"
	"slices"
	"time"

	"github.com/ingot/ingot/internal/buildrecord"
)

// costs is the account of the steps that could have come from the cache.
type costs struct {
	hits   int
	misses []miss
}

type miss struct {
	step    string
	causes  []buildrecord.Cause
	elapsed time.Duration
	// saver is an option that would have made it a hit, if there is one.
	saver string
}

// saver names the option that does away with a cause.
func (s *subject) saver(cause buildrecord.Cause) string {
	switch cause.Kind {
	case buildrecord.Downloaded:
		return "--cache-download-age 1d"
	case buildrecord.IndexChanged, buildrecord.RemoteChanged:
		return "--cache-max-age 1d"
	case buildrecord.Unreachable:
		return "--offline"
	case buildrecord.Evicted:
		return "a larger --cache-size"
	case buildrecord.VariableChanged:
		if !s.builtIn && topicOf(cause.Name) == unknown && !s.isNamed(cause.Name) {
			return "--cache-ignore " + cause.Name
		}
	}
	return ""
}

// followsEarlier reports whether the step ran only for what steps before it did.
func (m miss) followsEarlier() bool {
	return !slices.ContainsFunc(m.causes, func(c buildrecord.Cause) bool {
		return c.Kind != buildrecord.PathChanged && c.Kind != buildrecord.PackageChanged && c.Kind != buildrecord.ImageChanged
	})
}

// summary is one line, or empty if no step could have been cached.
func (c costs) summary() string {
	if len(c.misses) == 0 {
		if c.hits == 0 {
			return ""
		}
		return fmt.Sprintf("Cache: all %d steps were cached", c.hits)
	}
	var total time.Duration
	for _, m := range c.misses {
		total += m.elapsed
	}
	line := fmt.Sprintf("Cache: %d of %d steps ran, in %.1fs", len(c.misses), len(c.misses)+c.hits, total.Seconds())
	first := max(slices.IndexFunc(c.misses, func(m miss) bool { return m.saver != "" }), 0)
	culprit := c.misses[first]
	line += fmt.Sprintf("; %s ran because %s", culprit.step, culprit.causes[0])
	if culprit.saver == "" {
		return line
	}
	var saved time.Duration
	for _, m := range c.misses[first:] {
		if m.saver != culprit.saver && !m.followsEarlier() {
			break
		}
		saved += m.elapsed
	}
	return line + fmt.Sprintf("; %s would save up to %.1fs", culprit.saver, saved.Seconds())
}
