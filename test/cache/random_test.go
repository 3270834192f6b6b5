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

var seeds = flag.Uint64("seeds", 3, "how many series of random edits to try")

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
			s.Set("FS_TYPE", []string{"ext4", "xfs", "btrfs"}[seed%3])
			disk := func(name string, options ...string) site.Verdicts {
				s.Build(append(options, "-n", "-o", name, "tiny", "mine")...)
				return s.Verdicts(name)
			}
			disk("image")
			for range 4 {
				t.Log(edit(random, s))
				disk("image")
				disk("uncached", "--no-cache")
				if _, status := s.Try("cmp", "image.qcow2", "uncached.qcow2"); status != 0 {
					difference, _ := s.Try("ingot", "diff", "--times", "uncached.qcow2", "image.qcow2")
					t.Fatalf("the cached build differs:\n%s", difference)
				}
			}
			for range 2 {
				options := harmlessChange(random, s)
				t.Log(options)
				v := disk("image", options...)
				v.NoneRanInImage()
				v.Cached("pre-install.d/01-install-bin")
				s.Run("cmp", "image.qcow2", "uncached.qcow2")
			}
		})
	}
}

// harmlessChange makes one that can affect no step, and returns options to go with it.
func harmlessChange(random *rand.Rand, s *site.Site) []string {
	newJob(fmt.Sprint(random.IntN(100)))(s)
	s.Set("INGOT_CACHE_IGNORE", "MY_CI_*")
	s.Set(fmt.Sprint("MY_CI_", random.IntN(100)), "1")
	s.Set([]string{"OVERWRITE_OLD_IMAGE", "break"}[random.IntN(2)], "1")
	return []string{[]string{"-x", "--offline", "--checksum", "--no-tmpfs"}[random.IntN(4)]}
}
