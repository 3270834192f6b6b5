package cache_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestPlanWhyForeseesTheBuild(t *testing.T) {
	const later = "post-install.d/10-later"
	s := hookSite(t, `cat data/value >/result; echo "${MINE:-}" >>/result`)
	both(write("data/value", "old"), write(later, site.Hook("# cache: variables\ntouch /later")))(s)
	why := []string{"ingot", "plan", "--why", "-n", "-t", "tar", "-o", "image", "tiny", "mine"}
	site.Contains(t, s.Run(why...), "runs because it has not run before")
	build(s)
	type outlook struct {
		Step, Fate string
		Causes     []buildrecord.Cause
	}
	for _, c := range []struct {
		change change
		cause  buildrecord.Cause
	}{
		{newJob("1"), buildrecord.Cause{}},
		{write("data/value", "new"), buildrecord.Cause{Kind: buildrecord.FileChanged, Name: "data/value"}},
		{set("MINE", "1"), buildrecord.Cause{Kind: buildrecord.VariableChanged, Name: "MINE"}},
		{write("environment.d/10-mine", "export MINE=2"), buildrecord.Cause{Kind: buildrecord.VariableChanged, Name: "MINE"}},
		{write(mine, site.Hook("echo other >/result")), buildrecord.Cause{Kind: buildrecord.HookChanged}},
	} {
		c.change(s)
		var forecast struct{ Steps []outlook }
		fixture.Check(t, json.Unmarshal([]byte(s.Run(append(why, "--json")...)), &forecast))
		built := verdicts(s)
		for _, step := range forecast.Steps {
			if cached := built.Of(step.Step).Cached; step.Fate != "may-run" && cached != (step.Fate == "cached") {
				t.Errorf("after %+v, %+v was foreseen, but the build has %+v", c.cause, step, built.Of(step.Step))
			}
			if changed := c.cause.Kind != ""; step.Step == mine && changed != slices.Contains(step.Causes, c.cause) || step.Step == later && changed != (step.Fate == "may-run") {
				t.Errorf("after %+v, got %+v", c.cause, step)
			}
		}
	}
}
