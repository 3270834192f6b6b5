// Package retry repeats an exchange with a server after a failure that may
// pass, and ends one that has stalled.
package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// Policy says how long to keep trying. Zero fields take the defaults.
type Policy struct {
	Attempts int           // default 6
	Backoff  time.Duration // the first pause, doubled each time; default 1 s
	Stall    time.Duration // silence that ends an attempt under Watch; default 60 s
}

const longestPause = time.Minute

// Do calls try until it succeeds, fails for good or has used its attempts.
func (p Policy) Do(ctx context.Context, try func() error) error {
	pause := cmp.Or(p.Backoff, time.Second)
	for attempt := 1; ; attempt++ {
		err := try()
		if err == nil || ctx.Err() != nil || !MayPass(err) {
			return err
		}
		if attempt >= cmp.Or(p.Attempts, 6) {
			return fmt.Errorf("gave up after %d attempts: %w", attempt, err)
		}
		if status, ok := errors.AsType[*StatusError](err); ok {
			pause = max(pause, status.wait)
		}
		pause = min(pause, longestPause)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		pause *= 2
	}
}

type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// Passing marks an error as one that may pass.
func Passing(err error) error { return passing{err} }

// MayPass reports whether trying again might help.
func MayPass(err error) bool {
	if _, ok := errors.AsType[passing](err); ok {
		return true
	}
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.mayPass()
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" // a TLS alert is a refusal
	}
	return errors.Is(err, ErrStalled) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded)
}
