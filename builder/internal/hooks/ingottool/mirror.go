package ingottool

import (
	"context"
	"errors"
	"fmt"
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
