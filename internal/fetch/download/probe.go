package download

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/ingot/ingot/internal/fetch/retry"
)

// CheckSilence fails only if a server lets every request for a URL go
// unanswered. Any other fault is left to whoever goes on to use the server.
func CheckSilence(ctx context.Context, url string, policy retry.Policy) error {
	ask := func(ctx context.Context, _ retry.Watchdog) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	return policy.Do(ctx, func() error {
		if err := policy.Watch(ctx, ask); errors.Is(err, retry.ErrStalled) {
			return fmt.Errorf("%s: %w", Redact(url), err)
		}
		return nil
	})
}
