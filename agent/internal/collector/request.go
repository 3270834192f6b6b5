package collector

import (
	"context"
	"net/http"
	"time"

	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// Request reads a JSON document from a URL, usually a Swift temporary URL.
type Request struct {
	URL     string
	Timeout time.Duration
}

// Fetch asks for the document only if it differs from the last.
func (r *Request) Fetch(ctx context.Context, last []Entry, memory *Memory) ([]Entry, error) {
	if r.URL == "" {
		return nil, ErrNotConfigured
	}
	client, err := webclient.New(webclient.Options{Timeout: r.Timeout})
	if err != nil {
		return nil, err
	}
	memory.limitTo(r.URL, contents(last))
	header := http.Header{}
	if memory.ETag != "" {
		header.Set("If-None-Match", memory.ETag)
	} else if memory.LastModified != "" {
		header.Set("If-Modified-Since", memory.LastModified)
	}
	reply, err := webclient.Do(ctx, client, http.MethodGet, r.URL, header, nil)
	if webclient.Status(err) == http.StatusNotModified {
		return nil, ErrNothingNew
	} else if err != nil {
		return nil, err
	}
	document, err := pyjson.Parse(reply.Body)
	entries, err := whole("request", document, err)
	if err == nil {
		memory.limitTo(r.URL, contents(entries))
		memory.ETag, memory.LastModified = reply.Header.Get("ETag"), settledTime(reply.Header)
	}
	return entries, err
}

func contents(entries []Entry) (texts []string) {
	for _, entry := range entries {
		texts = append(texts, entry.Value.JSON())
	}
	return texts
}

// settledTime returns Last-Modified if that second is well past. Until then the
// document could change again without the time doing so.
func settledTime(header http.Header) string {
	modified, modifiedErr := http.ParseTime(header.Get("Last-Modified"))
	now, nowErr := http.ParseTime(header.Get("Date"))
	if modifiedErr != nil || nowErr != nil || now.Sub(modified) <= time.Second {
		return ""
	}
	return header.Get("Last-Modified")
}
