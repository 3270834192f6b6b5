//go:build slow

package cache_test

import (
	"slices"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/site"
	"github.com/ingot/ingot/internal/testkit/standin"
)

func TestDnf5RunsAgainOnlyIfARepositoryHasChanged(t *testing.T) {
	s := site.New(t)
	mirror := standin.Fedora(t, s, standin.Puppet, standin.RPM{Name: "greeter"})
	build := func(args ...string) site.Verdicts {
		s.Build(append(args, "-t", "tar", "-o", "image", "-p", "greeter", "fedora", "puppet-agent", "vm")...)
		return s.Verdicts("image")
	}
	build()
	build().NoneRanInImage()
	build("--offline").NoneRanInImage()

	mirror.Publish(standin.RPM{Name: "greeter", Version: "2"})
	report, _ := s.Try("ingot", "outdated", "image")
	site.Contains(t, report, "greeter (noarch)  1-1  -> 2-1")
	steps := build().Steps
	if i := slices.IndexFunc(steps, func(step buildrecord.Step) bool { return step.InImage && !step.Cached }); i < 0 || steps[i].Causes[0].Kind != buildrecord.IndexChanged {
		t.Errorf("the update is not the cause: %+v", steps)
	}
	site.Contains(t, s.Read("image.d/sbom.cdx.json"), "greeter@2-1")
}
