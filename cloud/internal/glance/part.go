package glance

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"path/filepath"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"golang.org/x/sync/errgroup"

	"github.com/ingot/ingot/internal/fetch/retry"
	"github.com/ingot/ingot/internal/read/identify"
)

// algorithms has Python's names, since a cloud may choose any of hashlib.
var algorithms = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	"sha3_256": func() hash.Hash { return sha3.New256() }, "sha3_512": func() hash.Hash { return sha3.New512() },
}

// part is a file that becomes one image.
type part struct {
	*identify.File
	metadata images.CreateOpts
	// hashes holds those that have been asked for so far.
	hashes   map[string]string
	progress func(task string, done, total int64)
}

func (p *part) readHashes(ctx context.Context, names ...string) error {
	sums := make([]string, len(names))
	var group errgroup.Group
	for i, name := range names {
		group.Go(func() error {
			content, sum := p.reader(ctx, func(int64) {}), algorithms[name]()
			if i == len(names)-1 {
				content.advanced = p.reporter("hashing")
			}
			_, err := io.CopyBuffer(sum, content, make([]byte, 1<<20))
			sums[i] = hex.EncodeToString(sum.Sum(nil))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, name := range names {
		p.hashes[name] = sums[i]
	}
	return nil
}

func (p *part) reporter(verb string) func(done int64) {
	task := verb + " " + filepath.Base(p.Path)
	return func(done int64) { p.progress(task, done, p.Size()) }
}

var errNoHash = errors.New("the cloud gave no hash to compare with")

// compare returns the hash that Glance has, and the file's of the same kind.
func (p *part) compare(ctx context.Context, image *images.Image) (algorithm, theirs, ours string, err error) {
	algorithm, theirs = property(image, "os_hash_algo"), property(image, "os_hash_value")
	if theirs == "" || algorithms[algorithm] == nil {
		algorithm, theirs = "md5", image.Checksum
	}
	if theirs == "" {
		return "", "", "", errNoHash
	}
	if p.hashes[algorithm] == "" {
		err = p.readHashes(ctx, algorithm)
	}
	return algorithm, theirs, p.hashes[algorithm], err
}

func property(image *images.Image, name string) string {
	value, _ := image.Properties[name].(string)
	return value
}

// reader is one pass over a file.
type reader struct {
	ctx      context.Context
	file     *identify.File
	done     int64
	advanced func(done int64)
}

func (p *part) reader(ctx context.Context, advanced func(done int64)) *reader {
	return &reader{ctx: ctx, file: p.File, advanced: advanced}
}

func (r *reader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	n, err := r.file.ReadAt(p, r.done)
	if r.done += int64(n); n > 0 {
		r.advanced(r.done)
	}
	if errors.Is(err, io.EOF) && r.done < r.file.Size() {
		err = fmt.Errorf("%s has shrunk while it was read", r.file.Path)
	}
	return n, err
}

// Seek is gophercloud's call after it has renewed the token. The request that
// failed may still be reading, so the upload has to start afresh.
func (r *reader) Seek(int64, int) (int64, error) {
	return 0, retry.Passing(errors.New("the token expired during the upload"))
}
