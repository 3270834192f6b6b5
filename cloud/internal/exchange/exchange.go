// Package exchange makes requests to a cloud that is sometimes away.
package exchange

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/ingot/ingot/internal/fetch/pace"
	"github.com/ingot/ingot/internal/fetch/retry"
)

const defaultAttempts = 5

// Policy says how often a step is tried; 0 is the default.
type Policy struct {
	Attempts int
	// Notice hears of each new attempt. It may be nil.
	Notice func(line string)
}

// Do repeats a step that may go better next time, and words its error.
func (p Policy) Do(ctx context.Context, step func() error) error {
	var last error
	return retry.Policy{Attempts: cmp.Or(p.Attempts, defaultAttempts), Backoff: pace.Cloud.Backoff}.Do(ctx, func() error {
		if last != nil && p.Notice != nil {
			p.Notice(fmt.Sprintf("%v; trying again", last))
		}
		last = Explain(step())
		return last
	})
}

// Status returns the HTTP status behind an error of Do or Explain, or 0.
func Status(err error) int {
	if status, ok := errors.AsType[*retry.StatusError](err); ok {
		return status.Code
	}
	return 0
}

// Explain words an error of gophercloud, in a form that retry.MayPass can judge.
func Explain(err error) error {
	// gophercloud's wrappers hide the cause from errors.As.
	if expired, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		return fmt.Errorf("renewing the login: %w", Explain(expired.ErrReauth))
	}
	if renewed, ok := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err); ok {
		err = renewed.ErrOriginal
	}
	if answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		status := retry.Status(answer.Actual, answer.ResponseHeader)
		if reason := reasonIn(answer.Body); reason != "" {
			return fmt.Errorf("%w (%s)", status, reason)
		}
		return status
	}
	if request, ok := errors.AsType[*url.Error](err); ok && !errors.Is(err, context.Canceled) {
		host := request.URL
		if address, err := url.Parse(request.URL); err == nil {
			host = address.Host
		}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return fmt.Errorf("%s: %w; name its CA in OS_CACERT, or as cacert in clouds.yaml", host, request.Err)
		}
		return retry.Passing(fmt.Errorf("the connection to %s failed: %w", host, request.Err))
	}
	return err
}

var (
	markup     = regexp.MustCompile(`(?is)<head>.*</head>|<h1>.*</h1>|<[^<>]*>`)
	statusLine = regexp.MustCompile(`^\d{3} [A-Za-z ]+\n`)
)

// reasonIn reads an error as Glance or a proxy sends it: JSON, HTML or text.
func reasonIn(body []byte) string {
	var answer struct{ Message string }
	if json.Unmarshal(body, &answer) != nil {
		answer.Message = statusLine.ReplaceAllString(string(body), "")
	}
	return PlainText(html.UnescapeString(markup.ReplaceAllString(answer.Message, " ")))
}

// PlainText makes a server's words safe for one line of a terminal.
func PlainText(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.500s", strings.Join(words, " "))
}
