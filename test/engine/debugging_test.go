package engine_test

import (
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/guide"
	"github.com/ingot/ingot/internal/testkit/site"
)

// The guide's commands are typed as they stand, but on the tiny base.
func TestDebuggingGuide(t *testing.T) {
	s := newSite(t)
	var blocks []string
	for _, block := range guide.Blocks(t, "debugging", "sh") {
		blocks = append(blocks, strings.ReplaceAll(block, "debian-minimal", "-n tiny"))
	}
	if len(blocks) != 5 {
		t.Fatalf("the guide has %d blocks", len(blocks))
	}
	site.Contains(t, s.Run("bash", "-euc", blocks[0]+blocks[1]+blocks[2]),
		"0 errors, 0 warnings", "element motd: install.d/50-motd failed", "break=after-error", "The status is 1")

	sc := onTerminal(t, s, "bash", "-euc", blocks[3])
	sc.expect("elements/motd/install.d/50-motd, which is $HOOK here")
	sc.expect("exit   ends the build")
	sc.expect("# ")
	sc.send("retry\n")
	sc.expect("Debug shell at after-error: install.d/50-motd failed")
	sc.expect("# ")
	sc.send(guide.Blocks(t, "debugging", "console")[0])
	sc.expect("Build completed successfully")
	sc.finish(0)
	site.Contains(t, s.ReadTar("demo.tar")["/etc/motd.d/welcome"].Content, "Welcome to tiny")
	site.Contains(t, s.Run("bash", "-euc", blocks[4]), "Welcome to tiny\n")
}

func TestRetryTakesEditsToEnvironmentFilesAndHostHooks(t *testing.T) {
	s := newSite(t)
	s.Element("probe", site.Files{
		"environment.d/10-probe":               "export COLOUR=red\n",
		"extra-data.d/50-host":                 site.Hook("[[ $COLOUR == blue ]]"),
		"install.d/probe-source-install/50-in": site.Hook("echo $COLOUR >/colour; false"),
	})
	s.Env = append(s.Env, "break=after-error",
		`break_cmd=case $HOOK in *host) sed -i s/red/blue/ elements/probe/environment.d/* ;; *) sed -i s/false/true/ "$HOOK" || exit ;; esac; retry`)
	site.Contains(t, s.Run(tiny("install-types", "probe")...), "Using the edited environment.d/10-probe", "build again for a clean one")
	equal(t, "the colour", s.ReadTar("image.tar")["/colour"].Content, "blue\n")
}
