package download

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/ingot/ingot/internal/fetch/retry"
)

var (
	// ErrNotFound matches HTTP 404 and 410, and a missing file:// source.
	ErrNotFound = errors.New("not found")
	// ErrNotCached is the result of an offline request for a file never fetched.
	ErrNotCached = errors.New("not in the cache, and the build is offline; build once without --offline")
)

func refusal(response *http.Response) error {
	status := retry.Status(response.StatusCode, response.Header)
	if status.Code == http.StatusNotFound || status.Code == http.StatusGone {
		return fmt.Errorf("%w%.0w", status, ErrNotFound)
	}
	return status
}
