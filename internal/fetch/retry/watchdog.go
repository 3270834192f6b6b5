package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrStalled is the cause with which Watch ends an attempt.
var ErrStalled = errors.New("no data moved")

// Watchdog hears of an attempt's progress.
type Watchdog struct {
	timer *time.Timer
	limit time.Duration
}

// Moved starts the wait afresh.
func (w Watchdog) Moved() { w.timer.Reset(w.limit) }

// Stop lifts the limit.
func (w Watchdog) Stop() { w.timer.Stop() }

// Watch makes one attempt, and ends it once it has not moved for p.Stall.
func (p Policy) Watch(ctx context.Context, attempt func(context.Context, Watchdog) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := cmp.Or(p.Stall, time.Minute)
	watchdog := Watchdog{time.AfterFunc(limit, func() { cancel(fmt.Errorf("%w for %s", ErrStalled, limit)) }), limit}
	defer watchdog.Stop()
	err := attempt(ctx, watchdog)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
