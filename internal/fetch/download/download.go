// Package download keeps a local file in step with a URL.
//
// A transfer goes to a hidden part file beside the destination and is renamed
// into place only when whole and verified. A lock lets parallel builds share
// one cache, and a part file left by a failed or killed run is resumed.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/ingot/ingot/internal/fetch/retry"
	"github.com/ingot/ingot/internal/host/filelock"
)

// Request says what to fetch and where to keep it.
type Request struct {
	URL  string // http, https or file
	Dest string
	// Digest, if set, is "sha256:HEX" or "sha512:HEX". A destination that has
	// it already is used without asking the server.
	Digest string
	// Offline uses the destination as it is and fails if there is none.
	Offline bool
	// Revalidate makes proxies on the way ask the origin server.
	Revalidate bool
	// NoRecord leaves no file beside the destination, whose freshness is then
	// judged by its modification time alone.
	NoRecord bool
	// Progress is told the bytes so far and the total, or 0 if that is unknown.
	Progress func(done, total int64)
	// Open, if set, supplies the bytes and their count, and URL only names
	// them in messages. Its errors are retried if they may pass.
	Open   func(context.Context) (io.ReadCloser, int64, error)
	Policy retry.Policy
}

// Fetch brings req.Dest up to date and reports whether it was written.
func Fetch(ctx context.Context, req Request) (changed bool, err error) {
	if changed, err = fetch(ctx, req); err != nil {
		return false, fmt.Errorf("download %s: %w", Redact(req.URL), err)
	}
	return changed, nil
}

func fetch(ctx context.Context, req Request) (bool, error) {
	t, err := newTransfer(req)
	if err != nil {
		return false, err
	}
	if req.Offline && !t.isLocal() {
		return false, t.checkCached()
	}
	if t.hasDigest() { // before locking, so that a read-only cache serves
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(req.Dest), 0o755); err != nil {
		return false, err
	}
	unlock, err := filelock.TakeTurn(ctx, t.sibling("lock"))
	if err != nil {
		return false, err
	}
	defer unlock()
	if t.hasDigest() { // another build has just fetched it
		return false, nil
	}
	err = req.Policy.Do(ctx, func() error { return t.attempt(ctx) })
	if errors.Is(err, errUnchanged) {
		return false, nil
	}
	if err != nil && (req.NoRecord || t.partValidator() == "") {
		t.discardPart()
	}
	return err == nil, err
}

// transfer is one Request at work.
type transfer struct {
	Request
	url *url.URL // nil if Open supplies the bytes
}

func newTransfer(req Request) (*transfer, error) {
	t := &transfer{Request: req}
	if req.Digest != "" {
		if _, err := newHash(req.Digest); err != nil {
			return nil, err
		}
	}
	if req.Open != nil {
		return t, nil
	}
	if path, ok := LocalPath(req.URL); ok {
		t.url = &url.URL{Scheme: "file", Path: path}
		return t, nil
	}
	var err error
	// The parser's own message would quote the URL, password and all.
	if t.url, err = url.Parse(req.URL); err != nil {
		return nil, errors.New("not a valid URL; percent-encode its special characters")
	}
	if t.url.Scheme != "http" && t.url.Scheme != "https" {
		return nil, errors.New("the URL must start with http://, https:// or file://")
	}
	return t, nil
}

func (t *transfer) isLocal() bool { return t.url != nil && t.url.Scheme == "file" }

func (t *transfer) hasDigest() bool { return t.Digest != "" && Verify(t.Dest, t.Digest) == nil }

func (t *transfer) sibling(suffix string) string {
	return filepath.Join(filepath.Dir(t.Dest), "."+filepath.Base(t.Dest)+"."+suffix)
}

func (t *transfer) checkCached() error {
	_, err := os.Stat(t.Dest)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotCached
	}
	if err != nil || t.Digest == "" {
		return err
	}
	return Verify(t.Dest, t.Digest)
}

// body is an open source.
type body struct {
	io.ReadCloser
	offset, total int64 // total is 0 if unknown
	record        record
}

func (t *transfer) open(ctx context.Context) (*body, error) {
	switch {
	case t.Open != nil:
		r, size, err := t.Open(ctx)
		return &body{ReadCloser: r, total: max(size, 0)}, err
	case t.isLocal():
		return openFile(t.url.Path)
	default:
		return t.get(ctx, true)
	}
}

func openFile(path string) (*body, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = errors.New("is a directory")
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &body{ReadCloser: file, total: info.Size(), record: record{Modified: info.ModTime()}}, nil
}

func (t *transfer) attempt(ctx context.Context) error {
	return t.Policy.Watch(ctx, func(ctx context.Context, watchdog retry.Watchdog) error {
		src, err := t.open(ctx)
		if err != nil {
			return err
		}
		defer src.Close()
		if err := t.receive(ctx, src, watchdog.Moved); err != nil {
			return err
		}
		watchdog.Stop()
		return t.install(src)
	})
}

// receive appends the source to the part file.
func (t *transfer) receive(ctx context.Context, src *body, alive func()) error {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if src.offset == 0 {
		t.discardPart()
		flags |= os.O_EXCL
	}
	part, err := os.OpenFile(t.sibling("part"), flags, 0o644)
	if err != nil {
		return err
	}
	defer part.Close()
	if src.offset == 0 && src.record.validator() != "" {
		if err := src.record.write(t.sibling("part.json")); err != nil {
			return err
		}
	}
	buf := make([]byte, 256<<10)
	for done := src.offset; ctx.Err() == nil; {
		n, readErr := src.Read(buf)
		if _, err := part.Write(buf[:n]); err != nil {
			return err
		}
		alive()
		done += int64(n)
		if t.Progress != nil && n > 0 {
			t.Progress(done, src.total)
		}
		if errors.Is(readErr, io.EOF) && done >= src.total {
			return part.Close()
		}
		if readErr != nil {
			return retry.Passing(fmt.Errorf("cut off after %d bytes: %w", done, readErr))
		}
	}
	return ctx.Err()
}

// install verifies the part file and makes it the destination.
func (t *transfer) install(src *body) error {
	defer t.discardPart()
	part := t.sibling("part")
	if t.Digest != "" {
		if err := Verify(part, t.Digest); err != nil && src.offset > 0 {
			return retry.Passing(err) // the earlier half may be at fault
		} else if err != nil {
			return err
		}
	}
	if err := os.Chtimes(part, time.Time{}, src.record.Modified); err != nil {
		return err
	}
	info, err := os.Stat(part)
	if err != nil {
		return err
	}
	if err := os.Rename(part, t.Dest); err != nil {
		return err
	}
	if t.NoRecord || src.record.Source == "" {
		return nil
	}
	src.record.File = stamp(info)
	return src.record.write(t.sibling("json"))
}

func (t *transfer) discardPart() {
	os.Remove(t.sibling("part.json"))
	os.Remove(t.sibling("part"))
}
