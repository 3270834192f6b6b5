package webclient

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptrace"
	"time"
)

// watched ends a request that has not moved for the timeout, and bounds its reply.
type watched struct {
	http.RoundTripper
	timeout time.Duration
}

// Timeout returns the Options.Timeout of a client made by New.
func Timeout(client *http.Client) time.Duration {
	transport, _ := client.Transport.(watched)
	return transport.timeout
}

func (w watched) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	moved, stop := func() {}, func() bool { return false }
	if w.timeout > 0 {
		timer := time.AfterFunc(w.timeout, func() { cancel(context.DeadlineExceeded) })
		moved, stop = func() { timer.Reset(w.timeout) }, timer.Stop
	}
	release := func() {
		stop()
		cancel(nil)
	}
	request = request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		ConnectDone:      func(string, string, error) { moved() },
		TLSHandshakeDone: func(tls.ConnectionState, error) { moved() },
	}))
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = watchedBody{request.Body, moved, func() {}}
	}
	response, err := w.RoundTripper.RoundTrip(request)
	switch {
	case err != nil:
		release()
	case response.StatusCode == http.StatusSwitchingProtocols:
		// A websocket's body must stay writable; its messages have their own limits.
		stop()
	default:
		moved()
		response.Body = watchedBody{http.MaxBytesReader(nil, response.Body, MaxReply), moved, release}
	}
	return response, err
}

type watchedBody struct {
	io.ReadCloser
	moved, closed func()
}

func (b watchedBody) Read(p []byte) (int, error) {
	defer b.moved()
	return b.ReadCloser.Read(p)
}

func (b watchedBody) Close() error {
	defer b.closed()
	return b.ReadCloser.Close()
}
