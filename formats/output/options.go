// Package output turns a finished tree and disk into the files a user asked for.
//
// [Plan] checks the request and changes nothing. [Set.WriteTree] and
// [Set.AssembleDisk], or [Set.WriteDisk] for a raw disk that exists, write files
// that have no name yet, so a build that fails or is killed leaves nothing
// behind. [Set.Publish] then names them all.
package output

import "time"

// Options is a request for outputs. It is plain data and survives JSON.
type Options struct {
	// Name is the path of the outputs without an extension. Publish repeats
	// it as it is given; checksum files hold the bare file name, as Ironic expects.
	Name string
	// Dir is the folder that a relative Name starts from; by default the
	// current one.
	Dir string
	// WorkDir is a folder for scratch files, which the caller removes should
	// the process be killed; by default the system's. Plan does not use it.
	WorkDir string
	// Types lists formats by the names of [Types]; by default qcow2.
	Types []string
	// Uncompressed turns off the compression of qcow2.
	Uncompressed bool
	// QemuImgOptions is "key=value,key=value", as for qemu-img -o.
	QemuImgOptions string
	// Checksum is the text of DIB_CHECKSUM: 0, 1, or a list of md5 and sha256.
	Checksum string
	// DockerTarget is REPO:TAG for the local container engine, or
	// docker://HOST/REPO:TAG for a registry.
	DockerTarget string
	// Overwrite replaces an older output instead of renaming it.
	Overwrite bool
	// NoFinalImage drops every disk format, and tgz.
	NoFinalImage bool
	// Arch is the image's architecture, in Debian's or the kernel's spelling;
	// by default the host's.
	Arch string
	// Time is the creation date for formats that hold one; by default the
	// moment of Plan. The times of files come from the tree alone.
	Time time.Time
}

// Reporter hears what a Set is doing, one call at a time.
type Reporter interface {
	// Log receives one line, without its newline.
	Log(line string)
	// Progress says that done of total bytes of the labelled job are written.
	Progress(label string, done, total int64)
}
