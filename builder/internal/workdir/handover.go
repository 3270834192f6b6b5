package workdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/ingot/ingot/internal/host/filelock"
)

// HandOverName is the program name that must lead to HandOverAsSandboxRoot.
const HandOverName = "ingot-hand-over"

// HandOver gives the caller what hooks have left to a subordinate id, and which
// the caller could otherwise not change or delete: anything in the cache, and
// what has appeared under the output's name since the build started. Call it
// once the build's sandbox has ended, however it did.
func HandOver(cache, outputName string, started time.Time) error {
	// File times come from a coarser clock.
	since := started.Unix() - 1
	found := false
	if os.Geteuid() != 0 {
		eachStray(cache, outputName, since, func(string) { found = true })
	}
	if !found {
		return nil
	}
	return inNewSandbox(HandOverName, cache, outputName, strconv.FormatInt(since, 10))
}

// HandOverAsSandboxRoot is the other half of HandOver.
func HandOverAsSandboxRoot(args []string) int {
	if len(args) != 3 {
		return 1
	}
	since, _ := strconv.ParseInt(args[2], 10, 64)
	// This fails, rightly, on files of the host's other accounts.
	eachStray(args[0], args[1], since, func(path string) { _ = os.Lchown(path, 0, 0) })
	return 0
}

func eachStray(cache, outputName string, since int64, visit func(path string)) {
	// The cache may also hold what a killed build left. It may be a link.
	walkStrays(cache+"/", 0, visit)
	dir, name := filepath.Split(outputName)
	entries, _ := os.ReadDir(dir + ".")
	for _, entry := range entries {
		if rest, ours := strings.CutPrefix(entry.Name(), name); ours && (rest == "" || strings.Contains(".-_", rest[:1])) {
			walkStrays(dir+entry.Name(), since, visit)
		}
	}
}

// walkStrays leaves alone a folder that another build holds locked.
func walkStrays(top string, since int64, visit func(path string)) {
	uid, gid := uint32(os.Geteuid()), uint32(os.Getegid())
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // the rest can still be handed over
		}
		if entry.IsDir() && filelock.IsHeld(path) {
			return filepath.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			if st := info.Sys().(*syscall.Stat_t); (st.Uid != uid || st.Gid != gid) && st.Ctim.Sec >= since {
				visit(path)
			}
		}
		return nil
	})
}
