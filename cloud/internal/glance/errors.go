package glance

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/ingot/ingot/internal/fetch/pace"
	"github.com/ingot/ingot/internal/fetch/retry"
)

// retry repeats a step that may go better next time, and words its error.
func (u *uploader) retry(ctx context.Context, step func() error) error {
	var last error
	return retry.Policy{Attempts: cmp.Or(u.Attempts, defaultAttempts), Backoff: pace.Cloud.Backoff}.Do(ctx, func() error {
		if last != nil {
			u.Notice(fmt.Sprintf("%v; trying again", last))
		}
		last = explain(step())
		return last
	})
}

var advice = map[int]string{
	http.StatusUnauthorized:          "the login is no longer valid",
	http.StatusForbidden:             "the cloud's policy forbids this to the account; most clouds keep public images for administrators",
	http.StatusUnsupportedMediaType:  "the cloud's inspection of the file has refused it; try it as raw or as a plain qcow2",
	http.StatusRequestEntityTooLarge: "the project's quota or the cloud's store is full, or the image is too large; delete images, or ask the operator for more",
}

func explain(err error) error {
	// gophercloud's wrapper hides the cause from errors.As.
	if renewed, ok := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err); ok {
		err = renewed.ErrOriginal
	}
	if answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		status := retry.Status(answer.Actual, answer.ResponseHeader)
		err = status
		if reason := reasonIn(answer.Body); reason != "" {
			err = fmt.Errorf("%w (%s)", status, reason)
		}
		if advice[status.Code] != "" {
			err = fmt.Errorf("%s: %w", advice[status.Code], err)
		}
		return err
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
	return plainText(html.UnescapeString(markup.ReplaceAllString(answer.Message, " ")))
}

func plainText(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.500s", strings.Join(words, " "))
}
