package collector

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// maxCrawl bounds the requests of one crawl; Nova's tree needs about thirty.
const maxCrawl = 1000

// EC2 reads Nova's EC2-style metadata, from a config drive or over HTTP.
type EC2 struct {
	URL     string
	Timeout time.Duration
}

// Fetch reads the metadata once in a node's life, since it does not change.
func (e *EC2) Fetch(ctx context.Context, last []Entry, _ *Memory) ([]Entry, error) {
	if len(last) > 0 && last[0].Value.Truthy() {
		return nil, ErrNothingNew
	}
	document, err := readConfigDrive(ctx)
	if err != nil {
		slog.Warn("cannot read the config drive", "error", err)
	}
	if document.Truthy() {
		return whole("ec2", document, nil)
	}
	client, err := webclient.New(webclient.Options{Timeout: e.Timeout})
	if err != nil {
		return nil, err
	}
	document, err = (&crawler{client: client}).fetch(ctx, strings.TrimSuffix(e.URL, "/")+"/")
	return whole("ec2", document, err)
}

type crawler struct {
	client   *http.Client
	requests int
}

// fetch returns a leaf's text, or a folder's children, which it lists one a line.
func (c *crawler) fetch(ctx context.Context, url string) (pyjson.Value, error) {
	if c.requests++; c.requests > maxCrawl {
		return pyjson.Value{}, fmt.Errorf("the metadata has more than %d items; check metadata_url", maxCrawl)
	}
	reply, err := webclient.Do(ctx, c.client, http.MethodGet, url, nil, nil)
	if err != nil || !strings.HasSuffix(url, "/") {
		return pyjson.NewString(string(reply.Body)), err
	}
	var members []pyjson.Member
	for child := range strings.FieldsFuncSeq(string(reply.Body), func(r rune) bool { return r == '\n' || r == '\r' }) {
		// Public keys are listed as "0=name" and live in the folder "0/".
		if index, _, named := strings.Cut(child, "="); named {
			child = index + "/"
		}
		value, err := c.fetch(ctx, url+child)
		if err != nil {
			return value, err
		}
		members = append(members, pyjson.Member{Key: strings.TrimSuffix(child, "/"), Value: value})
	}
	return pyjson.NewObject(members...), nil
}
