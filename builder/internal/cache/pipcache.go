package cache

import (
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/ingot/ingot/internal/store/stepstore"
)

// pipCache is where the element pip-cache mounts a folder that builds share.
const pipCache = "/tmp/pip"

// pipsOwn only spares pip a download or a compilation, after it has asked the
// index.
var pipsOwn = regexp.MustCompile(`^(http(-v\d+)?|selfcheck(\.json)?|wheels/[0-9a-f]{2})$`)

// pipCacheInputs covers whatever else is in that folder, which a hook may read.
func (s *subject) pipCacheInputs() []stepstore.Input {
	if s.builtIn || !slices.Contains(s.mountPoints(), pipCache) {
		return nil
	}
	var found []any
	_ = fs.WalkDir(os.DirFS(s.Root+pipCache), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && pipsOwn.MatchString(name):
			return fs.SkipDir
		case !entry.IsDir() && !pipsOwn.MatchString(name):
			if info, err := entry.Info(); err == nil {
				found = append(found, name, info.Size(), info.ModTime().UnixNano())
			}
		}
		return nil
	})
	return []stepstore.Input{{Kind: kindHostFile, Name: pipCache, Digest: digest(found...)}}
}
