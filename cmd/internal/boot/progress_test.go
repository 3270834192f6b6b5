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

func TestAMenuIsReadRowByRow(t *testing.T) {
	var s screen
	s.watch(strings.NewReader("\x1b[2J\x1b[05;03H\x1b[7m*Debian   \x1b[0m\x1b[06;03H Advanced\x1b[Bboots in 5s.   \x1b[23;01fboots \x1b[1min 4s.\x1b[05;78H"), nil, func(error) {})
	want := []string{"*Debian", " Advanced", "boots in 5s.", "boots in 4s."}
	if got := s.lines(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
