// Package pace holds the waits that tests of the commands shorten.
package pace

import "time"

// Cloud is how long an upload waits for a cloud.
var Cloud = struct{ Backoff, Stall, Poll, ImportLimit, CleanupLimit time.Duration }{
	Backoff: 2 * time.Second, Stall: 2 * time.Minute, Poll: time.Second, ImportLimit: time.Hour, CleanupLimit: 2 * time.Minute,
}
