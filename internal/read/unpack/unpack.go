// Package unpack writes archives into a directory without leaving it.
//
// Sources of every kind are reduced to a stream of tar headers and content,
// handed to a Sink. Writer is the sink that makes files. It treats its
// directory as the root of a chroot: links on the way to a name are followed,
// but only within it. SELinux labels are dropped, since the builder computes
// its own; anything else that cannot be kept is an error.
package unpack

import (
	"archive/tar"
	"fmt"
	"io"
	"os"
)

// XattrPrefix starts the key of an extended attribute in Header.PAXRecords.
const XattrPrefix = "SCHILY.xattr."

// Sink takes the entries of a tree. Content is valid only during the call,
// and may be nil for an entry that has none.
type Sink interface {
	Add(h *tar.Header, content io.Reader) error
}

// Sparse is content that knows its holes. Its Read stops where one starts.
type Sparse interface {
	io.Reader
	// SkipHole moves past the hole at the current position, if there is one,
	// and returns its length.
	SkipHole() int64
}

// Options changes what is written.
type Options struct {
	// RootOwned gives everything to the user who unpacks: root in a build.
	RootOwned bool
	// Subdir takes only what this directory holds. Its elements may be shell
	// patterns. It is an error if nothing matches.
	Subdir string
	// Whiteouts reads archives as OCI layers.
	Whiteouts bool
}

// File unpacks the tar file at path, compressed or not, into dir.
func File(path, dir string, opts Options) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := Tar(file, dir, opts); err != nil {
		return fmt.Errorf("unpack %s: %w", path, err)
	}
	return nil
}

// Tar unpacks a tar stream, compressed or not, into dir, which it creates.
func Tar(r io.Reader, dir string, opts Options) error {
	w, err := NewWriter(dir, opts)
	if err != nil {
		return err
	}
	if opts.Whiteouts {
		err = w.Layer(r)
	} else {
		err = ReadTar(r, w)
	}
	if err != nil {
		return err
	}
	return w.Close()
}
