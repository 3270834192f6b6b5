// Package webclient makes the agent's HTTP requests. Each has a time limit and
// a bounded reply, and no error repeats a URL's query, which may be a signature.
package webclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// MaxReply is the largest reply that is read.
const MaxReply = 32 << 20

// Options say how to reach a server.
type Options struct {
	// Timeout bounds each wait for the server, not the whole request: a slow link is no outage.
	Timeout time.Duration
	// CAFile replaces the system's certificates; so does $REQUESTS_CA_BUNDLE.
	CAFile   string
	Insecure bool
}

// New returns a client. It follows redirects only for a GET without a token,
// since a redirected signal would lose its body and still look accepted.
func New(options Options) (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Polls are far apart, and thousands of nodes may share one server.
	transport.IdleConnTimeout = 2 * time.Second
	transport.TLSHandshakeTimeout = options.Timeout
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: options.Insecure}
	if file := cmp.Or(options.CAFile, os.Getenv("REQUESTS_CA_BUNDLE")); file != "" {
		certificates, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("read CA certificates: %w", err)
		}
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", file)
		}
	}
	return &http.Client{Transport: watched{transport, options.Timeout}, CheckRedirect: checkRedirect}, nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) >= 10 || next.Method != first.Method || first.Header.Get("X-Auth-Token") != "" {
		return http.ErrUseLastResponse
	}
	next.Header.Del("Referer")
	return nil
}

// Reply is a response that has been read whole.
type Reply struct {
	Header http.Header
	Body   []byte
}

// StatusError is a reply that is not a success.
type StatusError struct {
	Method, URL string
	Status      int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s %s: %d %s", e.Method, Redact(e.URL), e.Status, http.StatusText(e.Status))
}

// Status returns the HTTP status behind an error, or 0.
func Status(err error) int {
	if failure, ok := errors.AsType[*StatusError](err); ok {
		return failure.Status
	}
	return 0
}

// Do makes one request. Any status but 2xx is a StatusError.
func Do(ctx context.Context, client *http.Client, method, address string, header http.Header, body []byte) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return Reply{}, Describe(method, address, err)
	}
	maps.Copy(request.Header, header)
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, Describe(method, address, err)
	}
	if response.StatusCode/100 != 2 {
		_ = response.Body.Close()
		return Reply{}, &StatusError{method, address, response.StatusCode}
	}
	reply, err := Read(response)
	return reply, Describe(method, address, err)
}

// Read reads a response and closes it.
func Read(response *http.Response) (Reply, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("the reply is larger than %d MiB", MaxReply>>20)
	}
	return Reply{response.Header, body}, err
}

// Describe names the request that failed, without its secrets. It passes nil on.
func Describe(method, address string, err error) error {
	if err == nil {
		return nil
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if late, ok := errors.AsType[net.Error](err); ok && late.Timeout() {
		err = errors.New("no answer within the timeout")
	}
	return fmt.Errorf("%s %s: %w", method, Redact(address), err)
}

// Redact drops a URL's query and password.
func Redact(address string) string {
	address, _, _ = strings.Cut(address, "?")
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Redacted()
	}
	return "(malformed URL)"
}
