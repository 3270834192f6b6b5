// Package ociregistry is what all uses of an OCI registry share: the caller's
// logins and certificates, retries, and advice on the usual failures.
package ociregistry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strings"
	"time"

	"github.com/containers/image/v5/docker"
	"github.com/containers/image/v5/docker/reference"

	"github.com/ingot/ingot/internal/fetch/retry"
)

// The stall is long, since a registry may hash a whole layer before it answers.
var patience = retry.Policy{Attempts: 4, Backoff: 500 * time.Millisecond, Stall: 5 * time.Minute}

// An Exchange talks to a registry, and calls moved while it makes progress.
type Exchange func(ctx context.Context, moved func()) error

// Retry runs an exchange, and again after a failure that may pass.
func Retry(ctx context.Context, exchange Exchange) error {
	return patience.Do(ctx, func() error {
		err := patience.Watch(ctx, func(ctx context.Context, watchdog retry.Watchdog) error { return exchange(ctx, watchdog.Moved) })
		if errors.Is(err, retry.ErrStalled) {
			// So long a wait is not worth repeating.
			return fmt.Errorf("the registry was silent for %s", patience.Stall)
		}
		return Classify(err)
	})
}

// RetryWithin is Retry for a registry that the build can do without, and that
// may leave no request unanswered for longer than silence. The pause that a
// busy registry asks for does not count.
func RetryWithin(ctx context.Context, silence time.Duration, exchange Exchange) error {
	return Retry(ctx, func(ctx context.Context, moved func()) error {
		err := retry.Policy{Stall: silence}.Watch(ctx, func(ctx context.Context, watchdog retry.Watchdog) error {
			trace := &httptrace.ClientTrace{GetConn: func(string) { watchdog.Moved() }, GotFirstResponseByte: watchdog.Stop}
			return exchange(httptrace.WithClientTrace(ctx, trace), func() { watchdog.Moved(); moved() })
		})
		if errors.Is(err, retry.ErrStalled) {
			return fmt.Errorf("the registry was silent for %s", silence)
		}
		return err
	})
}

// busy goes by the text, since the library has several errors for a 429.
var busy = regexp.MustCompile(`(?i)too ?many ?requests|(status|code|http):? 429\b`)

// Classify marks the faults of the server itself as passing.
func Classify(err error) error {
	if status, ok := errors.AsType[docker.UnexpectedHTTPStatusError](err); ok && status.StatusCode >= http.StatusInternalServerError ||
		err != nil && busy.MatchString(err.Error()) {
		return retry.Passing(err)
	}
	return err
}

// Hint returns the fix for a failure, after a semicolon, or nothing.
func Hint(err error, image reference.Named) string {
	_, refused := errors.AsType[docker.ErrUnauthorizedForCredentials](err)
	switch text := err.Error(); {
	case refused || strings.Contains(text, "unauthorized") || strings.Contains(text, "authentication required") || strings.Contains(text, "denied: "):
		return fmt.Sprintf("; the user name or password is wrong or missing: log in to %s with podman, skopeo or docker, "+
			"or name an auth file in REGISTRY_AUTH_FILE", reference.Domain(image))
	case strings.Contains(text, "manifest unknown"):
		return "; the registry has no image with that tag or digest"
	case strings.Contains(text, "x509: "):
		return fmt.Sprintf("; put the registry's CA certificate in ~/.config/containers/certs.d/%s/ca.crt", reference.Domain(image))
	}
	return ""
}

// NamesHost reports whether a name starts with a registry. Left to the default,
// a forgotten host would publish to Docker Hub.
func NamesHost(name string) bool {
	host, _, found := strings.Cut(name, "/")
	return found && (strings.ContainsAny(host, ".:") || host == "localhost")
}
