package boot

import (
	"context"
	"fmt"
	"time"
)

const progressInterval = 250 * time.Millisecond

// showProgress reports the time and the console's latest line until stop is
// called, which may happen more than once.
func showProgress(ctx context.Context, s *screen, show func(status string)) (stop func()) {
	if show == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer show("")
		for start := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(progressInterval):
			}
			latest := "the guest has not written to its serial console yet"
			if lines := s.lines(); len(lines) > 0 {
				latest = lines[len(lines)-1]
			}
			show(fmt.Sprintf("booting, %v: %s", time.Since(start).Round(time.Second), latest))
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}
