package faults_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestEightBuildsShareACacheAndTwoShareAName(t *testing.T) {
	t.Parallel()
	s, references, _ := prepareBusy(t, "a", "b")
	s.Set("OVERWRITE_OLD_IMAGE", "0")
	s.Write("others", nil)
	variantOf := func(build int) string { return []string{"a", "b"}[build%2] }
	var builds sync.WaitGroup
	for build := range 8 {
		var args []string
		switch {
		case build == 7:
			// This one evicts what the others are reading.
			args = append(args, "--cache-size", "0.001")
		case build >= 4:
			args = append(args, "--no-tmpfs")
		}
		command := buildBusy(variantOf(build), args...)
		if build >= 2 {
			command = append(command, "-o", fmt.Sprint("others/", build))
		}
		builds.Go(func() {
			if output, err := s.Command(command...).CombinedOutput(); err != nil || strings.Contains(strings.ToLower(string(output)), "warning") {
				t.Errorf("build %d: %v\n%s", build, err, output)
			}
		})
	}
	builds.Wait()

	others := digests(t, s.Path("others"))
	for build := 2; build < 8; build++ {
		for _, image := range images {
			if name := strings.Replace(image, "image", fmt.Sprint(build), 1); others[name] != references[variantOf(build)][image] {
				t.Errorf("%s is not what a lone, uncached build gives", name)
			}
		}
	}
	// The earlier b and the first to finish have dated names by now.
	count := map[string]int{}
	for _, digest := range digests(t, s.Path("out")) {
		count[digest]++
	}
	for _, image := range images {
		if a, b := count[references["a"][image]], count[references["b"][image]]; a != 1 || b != 2 {
			t.Errorf("%s is there %d times as a and %d times as b, want 1 and 2", image, a, b)
		}
	}
	s.Run("sh", "-c", "rm -r out/image-*")
	expectWholeOutputs(t, s, slices.Collect(maps.Values(references)))
	expectSoundCache(t, s)
	expectAllTheCallers(t, s)
	s.ExpectNothingLeft()
}
