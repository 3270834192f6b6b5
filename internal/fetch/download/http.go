package download

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/ingot/ingot/internal/fetch/retry"
)

var client = &http.Client{Transport: &http.Transport{
	Proxy:             http.ProxyFromEnvironment,
	ForceAttemptHTTP2: true,
	IdleConnTimeout:   30 * time.Second,
	// Some servers label a .gz file as gzip-encoded; it must arrive as it is.
	DisableCompression: true,
}}

var errUnchanged = errors.New("not modified")

func (t *transfer) newRequest(ctx context.Context, method string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, t.url.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header.Set("User-Agent", "ingot")
	if t.Revalidate {
		req.Header.Set("Cache-Control", "no-cache")
		req.Header.Set("Pragma", "no-cache")
	}
	return req, nil
}

// get asks for the rest of the part file, or else for the whole. With mayKeep,
// the server may answer that the destination is up to date.
func (t *transfer) get(ctx context.Context, mayKeep bool) (*body, error) {
	req, err := t.newRequest(ctx, http.MethodGet)
	if err != nil {
		return nil, err
	}
	offset := t.askForRest(req.Header)
	conditional := mayKeep && offset == 0 && t.askIfChanged(req.Header)
	resp, err := client.Do(req)
	if err != nil {
		return nil, classify(withoutURL(err))
	}
	src := &body{ReadCloser: resp.Body, total: max(resp.ContentLength, 0)}
	src.record = record{Source: t.sourceID(), ETag: resp.Header.Get("ETag")}
	src.record.Modified, _ = http.ParseTime(resp.Header.Get("Last-Modified"))

	switch code := resp.StatusCode; {
	case code == http.StatusOK:
		return src, nil
	case code == http.StatusNotModified && conditional:
		resp.Body.Close()
		if since := req.Header.Get("If-Modified-Since"); since != "" && !t.hasDateAndSize(ctx, since) {
			return t.get(ctx, false)
		}
		return nil, errUnchanged
	case offset > 0 && (code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable):
		var last int64
		_, err = fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-%d/%d", &src.offset, &last, &src.total)
		if err == nil && src.offset == offset && src.record.validator() == t.partValidator() {
			return src, nil
		}
		t.discardPart()
		err = retry.Passing(errors.New("the server cannot resume the transfer"))
	default:
		err = refusal(resp)
	}
	resp.Body.Close()
	return nil, err
}

// hasDateAndSize confirms a "not modified", which a server also says of a file
// that has been replaced by an older one.
func (t *transfer) hasDateAndSize(ctx context.Context, date string) bool {
	req, err := t.newRequest(ctx, http.MethodHead)
	if err != nil {
		return false
	}
	resp, err := client.Do(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	modified, _ := http.ParseTime(resp.Header.Get("Last-Modified"))
	info, err := os.Stat(t.Dest)
	return err == nil && resp.StatusCode == http.StatusOK && modified.UTC().Format(http.TimeFormat) == date &&
		(resp.ContentLength < 0 || resp.ContentLength == info.Size())
}

func (t *transfer) askForRest(h http.Header) (offset int64) {
	info, err := os.Stat(t.sibling("part"))
	validator := t.partValidator()
	if err != nil || info.Size() == 0 || validator == "" {
		return 0
	}
	h.Set("Range", fmt.Sprintf("bytes=%d-", info.Size()))
	h.Set("If-Range", validator)
	return info.Size()
}

func (t *transfer) askIfChanged(h http.Header) bool {
	info, err := os.Stat(t.Dest)
	if err != nil || t.Digest != "" { // with a digest, the destination is known to be wrong
		return false
	}
	known, ok := readRecord(t.sibling("json"))
	switch {
	case !ok && info.Size() > 0:
		h.Set("If-Modified-Since", info.ModTime().UTC().Format(http.TimeFormat))
	case known.Source != t.sourceID() || known.File != stamp(info):
		return false
	case known.ETag != "":
		h.Set("If-None-Match", known.ETag)
	case !known.Modified.IsZero():
		h.Set("If-Modified-Since", known.Modified.UTC().Format(http.TimeFormat))
	default:
		return false
	}
	return true
}

// classify retries the failures that net/http gives no type, such as a reset
// HTTP/2 stream. retry.MayPass judges those of the network itself.
func classify(err error) error {
	_, network := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if network || untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return retry.Passing(err)
}

// withoutURL drops the URL that net/http quotes, since it may hold a secret.
func withoutURL(err error) error {
	if quoted, ok := errors.AsType[*url.Error](err); ok {
		return quoted.Err
	}
	return err
}
