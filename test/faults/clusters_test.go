package faults_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/site"
)

func TestAKillWhileClustersAreStoredHarmsNoLaterBuild(t *testing.T) {
	t.Parallel()
	s := newSite(t, site.New)
	s.Set("OVERWRITE_OLD_IMAGE", "1")
	payload, random := make([]byte, 16<<20), rand.New(rand.NewPCG(1, 0))
	for i := range payload {
		payload[i] = 'a' + byte(random.IntN(8))
	}
	s.Write("payload", site.Files{"file": string(payload)})
	s.Element("large", site.Files{"root.d/60-copy": site.Hook(`cp payload/file "$TARGET_ROOT/"`)})
	command := tiny("large", "-t", "qcow2")
	s.Run(append(command, "--no-cache")...)
	want := digests(t, s.Path("out"))["image.qcow2"]

	drafts := func() []string {
		found, err := filepath.Glob(stepstore.In(s.Path("cache")).ClusterDir() + "/draft-*")
		fixture.Check(t, err)
		return slices.DeleteFunc(found, func(draft string) bool {
			info, err := os.Stat(draft)
			return err != nil || info.Size() == 0
		})
	}
	// The writer may finish between the look and the signal.
	for attempt := 0; len(drafts()) == 0; attempt++ {
		if attempt == 10 {
			t.Fatal("no build was killed with a draft of clusters")
		}
		fixture.Check(t, os.RemoveAll(s.Path("cache/steps")))
		killWhen(t, s, command, func() bool { return len(drafts()) > 0 })
	}
	for _, build := range []string{"the next build", "the one after it"} {
		s.Run(command...)
		if got := digests(t, s.Path("out"))["image.qcow2"]; got != want || len(drafts()) > 0 {
			t.Errorf("%s made %s and left %v; an uncached one makes %s", build, got, drafts(), want)
		}
	}
	s.Run("ingot", "cache", "verify")
}

// killWhen sends a build SIGKILL as soon as it is due, unless it ends before.
func killWhen(t *testing.T, s *site.Site, command []string, due func() bool) {
	cmd := s.Command(command...)
	cmd.SysProcAttr.Setpgid = true
	fixture.Check(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && !due() {
		time.Sleep(time.Millisecond)
	}
	if len(ended) == 0 {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	<-ended
	site.Await(t, "the sandbox to end", func() bool { return s.Processes() == nil })
}
