package faults_test

import (
	"bufio"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

var seeds = flag.Int("seeds", 4, "how many builds to interrupt")

// busy works in every phase. VARIANT decides its files. It leaves mounts, a
// daemon, and files of other owners in the image and the cache.
var busy = func() site.Files {
	files := site.Files{
		"element-deps":           "manifests\n",
		"root.d/60-cache":        site.Hook(`install -d -o 42 -m 700 "$DIB_IMAGE_CACHE/partial"; touch "$DIB_IMAGE_CACHE/partial/file"`),
		"pre-finalise.d/60-bind": site.Hook(`mkdir "$TMP_MOUNT_PATH/host"; mount --bind precious "$TMP_MOUNT_PATH/host"`),
		"finalise.d/60-daemon":   site.Hook(`(trap '' HUP INT TERM; cd /host; exec sleep 600) &`),
		"finalise.d/70-manifest": site.Hook(`echo "$VARIANT" >"$DIB_MANIFEST_IMAGE_DIR/variant"`),
	}
	for phase, root := range map[string]string{
		"root": "$TARGET_ROOT", "extra-data": "$TMP_MOUNT_PATH", "pre-install": "", "install": "", "post-install": "",
		"post-root": "$TMP_MOUNT_PATH", "block-device": "$TMP_BUILD_DIR/built", "pre-finalise": "$TMP_MOUNT_PATH", "finalise": "", "cleanup": "$TARGET_ROOT",
	} {
		// Like some installers, it takes a signal for a request to stop early, and succeeds.
		files[phase+".d/50-work"] = site.Hook(`trap 'exit 0' INT TERM
			dir=` + root + "/home/" + phase + `
			install -d -o 1234 -m 700 "$dir"; echo working
			for i in {1..40}; do printf "$VARIANT%20000s" "$i" >"$dir/$i"; done`)
	}
	return files
}()

var images = []string{"image.qcow2", "image.tar"}

// reference is what a build of one variant leaves in its output folder.
type reference map[string]string

func buildBusy(variant string, args ...string) []string {
	return append([]string{"VARIANT=" + variant}, tiny(append(args, "busy", "-t", "qcow2,tar", "--checksum")...)...)
}

func prepareBusy(t *testing.T, variants ...string) (s *site.Site, references map[string]reference, logLines int) {
	s = newSite(t, site.New)
	s.Element("busy", busy)
	s.Write("precious", site.Files{"file": "kept"})
	s.Set("OVERWRITE_OLD_IMAGE", "1")
	references = map[string]reference{}
	for _, variant := range variants {
		logLines = len(moments(s.Run(buildBusy(variant, "--no-cache")...)))
		references[variant] = digests(t, s.Path("out"))
	}
	return s, references, logLines
}

// moments are the lines of a log that cached and uncached builds share.
func moments(log string) []string {
	return slices.DeleteFunc(slices.Collect(strings.Lines(log)), func(line string) bool {
		return strings.HasPrefix(line, "cache: ") || strings.HasPrefix(line, "working")
	})
}

func TestInterruptedAtSeededMoments(t *testing.T) {
	t.Parallel()
	s, references, logLines := prepareBusy(t, "a", "b")
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		variant := []string{"a", "b"}[seed%2]
		stop := interruption{
			signal: []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL}[seed%3], toGroup: random.IntN(2) == 0,
			afterLine: random.IntN(logLines), delay: time.Duration(random.IntN(15_000)) * time.Microsecond,
		}
		if seed%4 == 3 {
			// Writing the outputs takes a third of the time, and logs little.
			stop.afterLine, stop.delay = lastHookLine, time.Duration(random.IntN(600))*time.Millisecond
		}
		if random.IntN(3) > 0 {
			fixture.Check(t, os.RemoveAll(s.Path("cache/steps")))
		}
		command := buildBusy(variant, []string{"", "--no-tmpfs"}[random.IntN(2)])

		lastLine, status := stop.run(t, s, command)
		t.Logf("seed %d: %v gave status %d after %q", seed, stop.signal, status, lastLine)
		if stop.signal == syscall.SIGKILL {
			site.Await(t, "the sandbox to end", func() bool { return s.Processes() == nil })
		} else {
			s.ExpectNothingLeft()
			expectAllTheCallers(t, s)
		}
		if status != 0 && status != 128+int(stop.signal) {
			t.Errorf("the status is %d", status)
		}
		expectWholeOutputs(t, s, slices.Collect(maps.Values(references)))
		expectSoundCache(t, s)

		s.Run(command...)
		s.ExpectNothingLeft()
		expectAllTheCallers(t, s)
		if now := digests(t, s.Path("out")); len(now) != len(references[variant]) || now[images[0]] != references[variant][images[0]] || now[images[1]] != references[variant][images[1]] {
			t.Errorf("the next build left %v, want %v", now, references[variant])
		}
		fixture.Files{"precious/file": "kept"}.Expect(t, s.Dir)
		if t.Failed() {
			t.Fatalf("seed %d: %+v", seed, stop)
		}
	}
}

// interruption places a signal by the log, which keeps its phase under any load.
type interruption struct {
	signal    syscall.Signal
	toGroup   bool
	afterLine int
	delay     time.Duration
}

const lastHookLine = -1

// run returns the line after which the signal came, and the status as a shell gives it.
func (i interruption) run(t *testing.T, s *site.Site, command []string) (lastLine string, status int) {
	// A test run in the background would otherwise hand on an ignored SIGINT.
	cmd := s.Command(append([]string{"--default-signal"}, command...)...)
	cmd.SysProcAttr.Setpgid = true
	log, err := cmd.StdoutPipe()
	fixture.Check(t, err)
	fixture.Check(t, cmd.Start())
	target, count, inCleanup := cmd.Process.Pid, 0, false
	if i.toGroup {
		target = -target
	}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		line := lines.Text()
		if lastLine != "" || len(moments(line)) == 0 {
			continue
		}
		inCleanup = inCleanup || strings.Contains(line, "cleanup.d")
		if count == i.afterLine || i.afterLine == lastHookLine && inCleanup && strings.HasSuffix(line, "50-work completed") {
			lastLine = line
			time.Sleep(i.delay)
			fixture.Check(t, syscall.Kill(target, i.signal))
		}
		count++
	}
	_ = cmd.Wait()
	if ended := cmd.ProcessState.Sys().(syscall.WaitStatus); ended.Signaled() {
		return lastLine, 128 + int(ended.Signal())
	}
	return lastLine, cmd.ProcessState.ExitCode()
}

// expectWholeOutputs wants each image to be that of some build, and whatever
// describes it to be of the same build.
func expectWholeOutputs(t *testing.T, s *site.Site, references []reference) {
	t.Helper()
	now := digests(t, s.Path("out"))
	for name, digest := range now {
		// A kill between two system calls can leave a whole file under its hidden name.
		if strings.Contains(name, ".ingot-draft-") {
			continue
		}
		image := images[0]
		if strings.HasPrefix(name, images[1]) {
			image = images[1]
		}
		timed := slices.Contains([]string{"image.d/" + buildrecord.RecordName, "image.d/" + buildrecord.SBOMName}, name)
		if !slices.ContainsFunc(references, func(r reference) bool { return r[image] == now[image] && (timed || r[name] == digest) }) {
			t.Errorf("%s is partial, or not of the same build as %s", name, image)
		}
	}
	for _, image := range images {
		if now[image] == "" {
			t.Errorf("%s is gone", image)
		}
		if now["image.d/"+buildrecord.RecordName] != "" {
			site.Contains(t, s.Read("out/image.d/"+buildrecord.RecordName), now[image])
		}
	}
}

func expectSoundCache(t *testing.T, s *site.Site) {
	t.Helper()
	for _, step := range stepstore.In(s.Path("cache")).List() {
		if err := step.Verify(); err != nil {
			t.Errorf("%s: %v", step.Path, err)
		}
	}
}

func TestFailedBuildLeavesTheEarlierManifests(t *testing.T) {
	t.Parallel()
	s := newSite(t, site.New)
	s.Element("late", site.Files{
		"element-deps":          "manifests\n",
		"install.d/50-manifest": site.Hook(`umask 077; echo "$STATUS" >"$DIB_MANIFEST_IMAGE_DIR/status"`),
		"cleanup.d/90-end":      site.Hook(`exit "$STATUS"`),
	})
	s.Run(append([]string{"STATUS=0"}, tiny("late")...)...)
	output, status := s.Try(append([]string{"STATUS=3"}, tiny("late")...)...)
	expectFailure(t, output, status, "90-end failed")
	fixture.Files{"out/image.d/dib-manifests/status=0600": "0\n"}.Expect(t, s.Dir)

	s.Element("late", site.Files{"cleanup.d/90-end": site.Hook(`[[ $(cat "$DIB_MANIFEST_SAVE_DIR/dib-manifests/status") == seen ]]`)})
	s.Run(append([]string{"STATUS=seen"}, tiny("late")...)...)
}

func TestHangupDoesNotEndABuildUnderNohup(t *testing.T) {
	t.Parallel()
	s := newSite(t, site.New)
	s.Element("slow", site.Files{"root.d/50-wait": site.Hook(`touch reached; while [[ -e reached ]]; do sleep 0.05; done`)})
	cmd := s.Command(append([]string{"nohup"}, tiny("slow")...)...)
	var log strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr.Setpgid = &log, &log, true
	fixture.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	site.Await(t, "the hook", func() bool { _, err := os.Stat(s.Path("reached")); return err == nil })
	fixture.Check(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP))
	fixture.Check(t, os.Remove(s.Path("reached")))
	if err := cmd.Wait(); err != nil {
		t.Errorf("%v:\n%s", err, log.String())
	}
}
