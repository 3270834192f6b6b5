// Package cloudimage turns a distribution's cloud image into a directory,
// without root, mounts or outside tools. Fetch finds and verifies the file,
// and Extract writes out what package imagefs finds in it.
package cloudimage

import (
	"bufio"
	"fmt"
	"os"

	"github.com/ingot/ingot/internal/read/imagefs"
	"github.com/ingot/ingot/internal/read/unpack"
)

// Options says how to read an image.
type Options = imagefs.Options

// Extract writes the files of the image at path into dir.
func Extract(path, dir string, opts Options) error {
	w, err := unpack.NewWriter(dir, unpack.Options{})
	if err != nil {
		return err
	}
	if err := Read(path, w, opts); err != nil {
		return err
	}
	return w.Close()
}

// Read hands the files of the image at path to sink.
func Read(path string, sink unpack.Sink, opts Options) error {
	// A tar file needs no index, and so no room to expand it in.
	if isTar, err := streamTar(path, sink); err != nil {
		return fmt.Errorf("base image %s: %w", path, err)
	} else if isTar {
		return nil
	}
	image, err := imagefs.Open(path, opts)
	if err == nil {
		defer image.Close()
		err = image.Walk(sink)
	}
	if err != nil {
		return fmt.Errorf("base image %w", err)
	}
	return nil
}

func streamTar(path string, sink unpack.Sink) (isTar bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	plain, err := unpack.Decompress(file)
	if err != nil {
		return false, err
	}
	defer plain.Close()
	stream := bufio.NewReader(plain)
	// An error here comes again with the next read.
	if head, _ := stream.Peek(unpack.SniffSize); !unpack.IsTar(head) {
		return false, nil
	}
	return true, unpack.ReadTar(stream, sink)
}
