package cache_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/ingot/ingot/internal/testkit/site"
)

var seeds = flag.Uint64("seeds", 2, "how many series of random edits to try")

// actions are hook bodies; @ is a small number, so that hooks meet each other's work.
var actions = []string{
	`echo "${SETTING_@:-unset}" >>/srv/@`,
	`name=SETTING_$((@)); echo "${!name:-unset}" >/srv/@`,
	`cat /tmp/in_target.d/data/@ >>/srv/@ || true`,
	`[[ ! -s /tmp/in_target.d/data/@ ]] || echo present >>/srv/flags`,
	`ls /tmp/in_target.d/data >/srv/listing || true`,
	`stat -c %s /tmp/in_target.d/data/@ >/srv/size || true`,
	`cat /tmp/in_target.d/*/@-step >/srv/hooks || true`,
	`helper-@ >>/srv/@ || true`,
	`cat /srv/* >/all-@ || true`,
	`rm -f /srv/@`,
	`mv /srv/@ /srv/moved || true`,
	`ln -f /srv/@ /srv/link || true`,
	`touch /srv/@; chown @:@ /srv/@; chmod @750 /srv/@`,
	`mknod /node-@ c 1 @ || true`,
	`touch -d 200@-01-01 /srv/@`,
}

// edit makes one random change of the kinds that an element's author makes.
func edit(random *rand.Rand, s *site.Site) string {
	n := fmt.Sprint(1 + random.IntN(2))
	value := strings.Repeat("x", random.IntN(3))
	hook := []string{"pre-install.d", "install.d", "post-install.d", "finalise.d"}[random.IntN(4)] + "/" + n + "-step"
	name, content := hook, ""
	switch random.IntN(9) {
	case 0:
		s.Set("SETTING_"+n, value)
		return "SETTING_" + n + "=" + value
	case 1:
		name = []string{hook, "data/" + n}[random.IntN(2)]
		_ = os.Remove(s.Path("elements/mine/" + name))
		return "remove " + name
	case 2, 3:
		name, content = "data/"+n, value
	case 4:
		name, content = "bin/helper-"+n, site.Hook("echo "+value+` "${SETTING_1:-}"`)
	case 5:
		name, content = "environment.d/1"+n+"-mine", "export SETTING_"+n+"="+value
	case 6:
		name, content = "extra-data.d/1"+n+"-host", site.Hook("echo "+value+` >"$TMP_HOOKS_PATH/data/`+n+`"`)
	default:
		content = randomHook(random)
	}
	s.Element("mine", site.Files{name: content})
	return name + ": " + content
}

func randomHook(random *rand.Rand) string {
	body := "mkdir -p /srv"
	for range 3 {
		body += "\n" + strings.ReplaceAll(actions[random.IntN(len(actions))], "@", fmt.Sprint(1+random.IntN(2)))
	}
	return site.Hook(body)
}

func TestRandomEditsGiveWhatAnUncachedBuildGives(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 6))
			s := site.New(t)
			s.Set("SOURCE_DATE_EPOCH", "1700000000")
			s.Element("mine", site.Files{
				"data/0": "", "pre-install.d/1-step": randomHook(random), "install.d/1-step": randomHook(random),
				"install.d/2-step": randomHook(random), "finalise.d/2-step": randomHook(random),
			})
			build(s)
			replayed := 0
			for range 6 {
				t.Log(edit(random, s))
				for _, step := range verdicts(s).Steps {
					if step.Cached && strings.HasSuffix(step.Name, "-step") {
						replayed++
					}
				}
				build(s, "--no-cache", "-o", "uncached")
				if _, status := s.Try("cmp", "image.tar", "uncached.tar"); status != 0 {
					difference, _ := s.Try("ingot", "diff", "--times", "uncached.tar", "image.tar")
					t.Fatalf("the cached build differs:\n%s", difference)
				}
			}
			t.Logf("%d steps were replayed", replayed)
		})
	}
}
