package ingottool

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ingot/ingot/internal/fetch/download"
	"github.com/ingot/ingot/internal/fetch/retry"
)

// checkMirror is "check-mirror URL". apt takes four minutes for each suite to
// give up on a mirror that is silent.
func checkMirror(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: ingot-tool check-mirror URL")
	}
	// The wait is apt's own, so no mirror that would do for apt is refused.
	if err := download.CheckSilence(context.Background(), args[0], retry.Policy{Attempts: 3, Stall: 30 * time.Second}); err != nil {
		return fmt.Errorf("the mirror does not answer: %w", err)
	}
	return nil
}

// chooseMirror is "choose-mirror SUITE MIRROR ARCHIVE". It prints ARCHIVE if the
// suite has moved there, and else MIRROR, whose faults are for apt to report.
// The answer is kept for offline builds.
func chooseMirror(args []string) error {
	if len(args) != 3 {
		return errors.New("usage: ingot-tool choose-mirror SUITE MIRROR ARCHIVE")
	}
	cache, err := required("DIB_IMAGE_CACHE")
	if err != nil {
		return err
	}
	suite, chosen, archive := args[0], args[1], args[2]
	kept := func(mirror string) string {
		return filepath.Join(cache, "apt-releases-v1", fmt.Sprintf("%x", sha256.Sum256([]byte(mirror+" "+suite))))
	}
	ask := func(mirror string) error {
		_, err := download.Fetch(context.Background(), download.Request{
			URL: strings.TrimSuffix(mirror, "/") + "/dists/" + suite + "/InRelease", Dest: kept(mirror),
			Offline: offline(), Policy: retry.Policy{Attempts: 1, Stall: 10 * time.Second},
		})
		return err
	}
	if err := ask(chosen); (errors.Is(err, download.ErrNotFound) || errors.Is(err, download.ErrNotCached)) && ask(archive) == nil {
		fmt.Fprintf(os.Stderr, "Ingot warning: %s has moved to %s, so it gets no more updates\n", suite, download.Redact(archive))
		_ = os.Remove(kept(chosen)) // It is there only if an earlier build saw the suite before it moved.
		chosen = archive
	}
	fmt.Println(chosen)
	return nil
}
