package process

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseSeconds reads a time limit or pause such as "30" or "0.5".
func ParseSeconds(text string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(seconds) || seconds < 0 || seconds > math.MaxInt32 {
		return 0, fmt.Errorf("%q is not a number of seconds", text)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// WithLimit is context.WithTimeout, except that a limit of zero means none.
func WithLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}
