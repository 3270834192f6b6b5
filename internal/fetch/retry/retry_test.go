package retry_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ingot/ingot/internal/fetch/retry"
)

// These run on synctest's clock, so no time passes.

func TestPausesDoubleAndHeedTheServer(t *testing.T) {
	busy := func(after string) error {
		return retry.Status(http.StatusTooManyRequests, http.Header{"Retry-After": {after}})
	}
	for name, c := range map[string]struct {
		failure func() error
		seconds []int
	}{
		"passing":   {func() error { return retry.Passing(errors.New("reset")) }, []int{0, 1, 3}},
		"final":     {func() error { return retry.Status(http.StatusForbidden, nil) }, []int{0}},
		"seconds":   {func() error { return busy("20") }, []int{0, 20, 60}},
		"date":      {func() error { return busy(time.Now().UTC().Add(20 * time.Second).Format(http.TimeFormat)) }, []int{0, 20, 60}},
		"absurd":    {func() error { return busy("99999999999999999999") }, []int{0, 60, 120}},
		"malformed": {func() error { return busy("-5") }, []int{0, 1, 3}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var seconds []int
			start := time.Now()
			err := retry.Policy{Attempts: 3}.Do(t.Context(), func() error {
				seconds = append(seconds, int(time.Since(start).Seconds()))
				return c.failure()
			})
			if err == nil || !slices.Equal(seconds, c.seconds) {
				t.Errorf("%s: attempts at %v, then %v; want %v", name, seconds, err, c.seconds)
			}
		})
	}
}

func TestOnlySilenceEndsAnAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := retry.Policy{}.Watch(t.Context(), func(ctx context.Context, watchdog retry.Watchdog) error {
			for range 10 {
				time.Sleep(30 * time.Second)
				watchdog.Moved()
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if !errors.Is(err, retry.ErrStalled) || !retry.MayPass(err) || time.Since(start) != 6*time.Minute {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
