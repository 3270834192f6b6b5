// Package asimage asks a web server as a program in an image would: with the
// image's certificate authorities, host names, proxy and logins.
package asimage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/ingot/ingot/internal/fetch/retry"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Direct, as a proxy, overrides the variables that name one.
const Direct = "DIRECT"

// Access is what a program's own settings say about reaching one server.
type Access struct {
	User, Password string
	Proxy          string
	// CAFile, CertFile and KeyFile are paths in the image.
	CAFile, CertFile, KeyFile string
	Insecure                  bool
}

// Client asks with one Access. It serves one goroutine.
type Client struct {
	Access
	Image fs.FS
	Env   map[string]string
	// Header goes with each request.
	Header map[string]string
	// NoRedirects makes a redirect the answer.
	NoRedirects bool
	// Roots are authorities, in DER, that the host does not trust. The client
	// trusts them, and adds those of the image that it has relied on.
	Roots [][]byte
	// Answered, unless nil, is called whenever the headers of an answer have come.
	Answered func()
}

// ErrNotFound is a 404 or a 410.
var ErrNotFound = errors.New("the server has no such file")

// silence is what a server that does not answer costs.
var silence = retry.Policy{Stall: 10 * time.Second}

// Do sends a GET, and passes the answer to read, whatever its status.
func (c *Client) Do(ctx context.Context, address string, read func(*http.Response) error) error {
	client := http.Client{Transport: (*transport)(c)}
	if c.NoRedirects {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return silence.Watch(ctx, func(ctx context.Context, watchdog retry.Watchdog) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return errors.New("it is not a URL") // The error would repeat it, secrets included.
		}
		if c.User != "" || c.Password != "" {
			request.SetBasicAuth(c.User, c.Password)
		}
		for name, value := range c.Header {
			request.Header.Set(name, value)
		}
		request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
		response, err := client.Do(request)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return failure.Err
		}
		defer response.Body.Close()
		if c.Answered != nil {
			c.Answered()
		}
		response.Body = watched{response.Body, watchdog}
		return read(response)
	})
}

// transport makes a connection for each request.
type transport Client

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	c := (*Client)(t)
	once := &http.Transport{Proxy: c.proxy, DialContext: c.dial, DisableCompression: true, DisableKeepAlives: true}
	// Reading the authorities takes longer than a request to a nearby mirror.
	if request.URL.Scheme == "https" {
		once.TLSClientConfig = c.tlsConfig()
	}
	return once.RoundTrip(request)
}

// Read passes read the content of a file that the server must have.
func (c *Client) Read(ctx context.Context, address string, read func(io.Reader) error) error {
	return c.Do(ctx, address, func(response *http.Response) error {
		switch response.StatusCode {
		case http.StatusOK:
			return read(response.Body)
		case http.StatusNotFound, http.StatusGone:
			return ErrNotFound
		}
		return retry.Status(response.StatusCode, response.Header)
	})
}

// Bytes returns a small file, such as a repository's index.
func (c *Client) Bytes(ctx context.Context, address string) (content []byte, err error) {
	const maxSize = 16 << 20
	err = c.Read(ctx, address, func(body io.Reader) error {
		content, err = io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(body), maxSize))
		return err
	})
	return content, err
}

type watched struct {
	io.ReadCloser
	watchdog retry.Watchdog
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Moved()
	return w.ReadCloser.Read(p)
}

func (c *Client) proxy(request *http.Request) (*url.URL, error) {
	if c.Proxy == Direct {
		return nil, nil
	}
	variable := func(name string) string { return cmp.Or(c.Env[name], c.Env[strings.ToUpper(name)]) }
	config := httpproxy.Config{
		HTTPProxy:  cmp.Or(c.Proxy, variable("http_proxy"), variable("all_proxy")),
		HTTPSProxy: cmp.Or(c.Proxy, variable("https_proxy"), variable("all_proxy")),
		NoProxy:    variable("no_proxy"),
	}
	return config.ProxyFunc()(request.URL)
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address)
	for _, line := range textfile.Lines(File(c.Image, "/etc/hosts")) {
		if words := strings.Fields(line.Text); len(words) > 1 && host != "localhost" && slices.Contains(words[1:], host) {
			address = net.JoinHostPort(words[0], port)
			break
		}
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// File returns the content of a file of the image, or nothing if there is none.
func File(image fs.FS, path string) []byte {
	content, _ := fs.ReadFile(image, strings.TrimPrefix(path, "/"))
	return content
}

// Glob returns the paths in the image that match the patterns, in their order.
func Glob(image fs.FS, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(image, strings.TrimPrefix(pattern, "/"))
		for _, match := range matches {
			paths = append(paths, "/"+match)
		}
	}
	return paths
}
