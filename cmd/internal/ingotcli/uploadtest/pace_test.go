package uploadtest

import (
	"testing"
	"time"

	"github.com/ingot/ingot/internal/fetch/pace"
)

func init() { pace.Cloud.Backoff, pace.Cloud.Poll = time.Millisecond, time.Millisecond }

// setStall shortens the wait for a cloud that takes no data.
func setStall(t *testing.T, d time.Duration) {
	old := pace.Cloud.Stall
	pace.Cloud.Stall = d
	t.Cleanup(func() { pace.Cloud.Stall = old })
}
