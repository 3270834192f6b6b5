package collector

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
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
	memory.limitTo(unsigned(r.URL), contents(last))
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
	written := writtenAt(reply.Header)
	if !written.IsZero() && written.Before(memory.Written) {
		// A replica of Swift can lag behind the one that answered last.
		slog.Warn("ignoring a copy of the metadata that is older than the last", "written", written, "last", memory.Written)
		return nil, ErrNothingNew
	}
	document, err := pyjson.Parse(reply.Body)
	entries, err := whole("request", document, err)
	if err == nil {
		memory.limitTo(unsigned(r.URL), contents(entries))
		memory.ETag, memory.LastModified = reply.Header.Get("ETag"), settledTime(reply.Header)
		memory.Written = written
	}
	return entries, err
}

// writtenAt prefers Swift's own header, which has fractions of a second.
func writtenAt(header http.Header) time.Time {
	if seconds, err := strconv.ParseFloat(header.Get("X-Timestamp"), 64); err == nil {
		return time.UnixMicro(int64(seconds * 1e6)).UTC()
	}
	modified, _ := http.ParseTime(header.Get("Last-Modified"))
	return modified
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
