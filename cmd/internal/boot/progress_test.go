package boot

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressFollowsTheConsole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s screen
		var shown []string
		stop := showProgress(t.Context(), &s, func(status string) { shown = append(shown, status) })
		time.Sleep(300 * time.Millisecond)
		s.watch(strings.NewReader("Loading Linux\r\n\x1b[0;32m[ OK ]\x1b[0m Started udev.\r\n"), nil, func(error) {})
		time.Sleep(time.Second)
		stop()
		stop()
		want := []string{"booting, 0s: the guest has not written to its serial console yet", "booting, 1s: [ OK ] Started udev.", ""}
		if got := slices.Compact(shown); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
