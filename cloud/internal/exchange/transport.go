package exchange

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// answerTimeout starts when a request has been sent, so it does not limit an upload.
	answerTimeout = 5 * time.Minute
	// lastWords is how long an answer may take to be read once writing has failed.
	lastWords = 2 * time.Second
)

// Client returns an HTTP client that hears a refusal which comes while it is still sending.
func Client(settings *tls.Config) http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.ResponseHeaderTimeout = settings, answerTimeout
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &patientConn{Conn: conn, closed: make(chan struct{})}, nil
	}
	return http.Client{Transport: transport}
}

// patientConn holds back a failed write. Glance answers 413 and hangs up, and
// net/http reports whichever it notices first: the answer or the broken pipe.
type patientConn struct {
	net.Conn
	closed chan struct{}
	once   sync.Once
}

func (c *patientConn) Write(data []byte) (int, error) {
	n, err := c.Conn.Write(data)
	if err != nil {
		select {
		case <-c.closed:
		case <-time.After(lastWords):
		}
	}
	return n, err
}

func (c *patientConn) Close() error {
	c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}
