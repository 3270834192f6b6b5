package output

import (
	"context"
	"os"
	"path/filepath"

	"github.com/ingot/ingot/formats/disk"
)

// Memory is where compressed clusters are remembered between builds. The zero
// value remembers nothing.
type Memory struct {
	// Dir is a folder that builds may share. Trouble with it fails no build.
	Dir string
	// Key, if it is not empty, stands for the whole disk: an image that was
	// written under the same key is written again, whatever the request says.
	Key string
}

// AssembleDisk takes the place of disk.Write and WriteDisk: it writes the
// outputs that hold the requested disk, if there are any, and reports whether
// they were recalled by the memory's key. The request's Path and Progress are
// not used. reporter may be nil.
func (s *Set) AssembleDisk(ctx context.Context, request disk.Request, _ Memory, reporter Reporter) (recalled bool, err error) {
	if !s.NeedsDisk() {
		return false, nil
	}
	request.Path = filepath.Join(request.ScratchDir, "image0.raw")
	if err := disk.Write(ctx, request); err != nil {
		return false, err
	}
	defer os.Remove(request.Path)
	return false, s.WriteDisk(ctx, request.Path, reporter)
}
