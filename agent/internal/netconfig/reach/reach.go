// Package reach tells whether the node can still connect to the servers that
// hold its metadata. It opens a TCP connection and sends nothing: firewalls
// often drop ping, and a signed URL should not travel for a mere test.
package reach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	dialTimeout = 3 * time.Second
	retryPause  = 500 * time.Millisecond
)

// Endpoints returns HOST:PORT of each metadata source in the document.
func Endpoints(document pyjson.Value) []string {
	var endpoints []string
	for _, key := range []string{"cfn.metadata_url", "heat.auth_url", "request.metadata_url", "zaqar.auth_url"} {
		value, _ := metadata.Lookup(document, "os-collect-config."+key)
		source, err := url.Parse(value.Text())
		if err != nil || source.Hostname() == "" {
			continue
		}
		if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: source}); proxy != nil {
			source = proxy
		}
		port := cmp.Or(source.Port(), map[string]string{"https": "443"}[source.Scheme], "80")
		endpoints = append(endpoints, net.JoinHostPort(source.Hostname(), port))
	}
	return slices.Compact(endpoints)
}

// Any tries each endpoint once, and succeeds if one answers.
func Any(ctx context.Context, endpoints []string) error {
	var errs []error
	for _, endpoint := range endpoints {
		connection, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", endpoint)
		if err == nil {
			return connection.Close()
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Wait repeats Any, since links, LACP and DHCP take time to settle.
func Wait(ctx context.Context, endpoints []string, limit time.Duration) error {
	deadline := time.Now().Add(limit)
	for {
		err := Any(ctx, endpoints)
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the node cannot reach %s after %s: %w", strings.Join(endpoints, " or "), limit, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryPause):
		}
	}
}
