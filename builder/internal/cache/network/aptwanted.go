package network

import (
	"bytes"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/buildrecord/inventory"
	"github.com/ingot/ingot/internal/fetch/aptrepo"
	"github.com/ingot/ingot/internal/fetch/asimage"
)

const (
	dpkgLog    = "/var/log/dpkg.log"
	aptHistory = "/var/log/apt/history.log"
)

// dpkgState shows whether dpkg has run, and where its and apt's logs ended.
type dpkgState struct{ changed, logSize, historySize int64 }

func readDpkgState(image fs.FS) (state dpkgState) {
	if info, err := fs.Stat(image, inventory.DpkgStatus[1:]); err == nil {
		state.changed = info.ModTime().UnixNano()
	}
	for path, size := range map[string]*int64{dpkgLog: &state.logSize, aptHistory: &state.historySize} {
		if info, err := fs.Stat(image, path[1:]); err == nil {
			*size = info.Size()
		}
	}
	return state
}

// wantedPackages is what a step could have taken from apt's lists.
type wantedPackages struct {
	any  bool
	tags []byte
}

var (
	namesApt = regexp.MustCompile(`\bapt(-|\b)|\baptitude\b|\binstall-packages\b`)
	// searches finds code that reads the lists for more than packages that it names.
	searches = regexp.MustCompile(`\bapt-(cache|file)\b|\baptitude\b|\btasksel\b|\b(import|from) apt|` +
		`\bapt(-get)?\s.*\b(list|search|source|build-dep|download|satisfy)(\s|$)|\b(grep|awk|sed|cat|ls)\s.*/lib/apt/lists`)
	packageWord = regexp.MustCompile(`[a-z0-9][a-z0-9+.-]*[a-z0-9+]`)
	logEntry    = regexp.MustCompile(`(?m)^\S+ \S+ (?:install|upgrade) ([^:\s]+)`)
	commandLine = regexp.MustCompile(`(?m)^Commandline: (.*)$`)
	pattern     = regexp.MustCompile(`^[?~^]|[*\[]|[$^]$|^(source|build-dep|download|satisfy)$`)
)

// choosesByPattern reports whether apt's command line could mean a package that it does not name.
func choosesByPattern(command []string) bool {
	// mmdebstrap's patterns select the basic packages, which always count.
	return !slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, "?essential") }) &&
		slices.ContainsFunc(command, func(word string) bool { return !strings.Contains(word, "::") && pattern.MatchString(word) })
}

// wantedPackages returns nil for a step that had nothing to do with apt.
func (w *Watch) wantedPackages(code Code, connected bool) *wantedPackages {
	image := w.step.Image
	if !connected && !code.WholeIndex && readDpkgState(image) == w.dpkg && !namesApt.MatchString(w.step.Text+code.Foreign) {
		return nil
	}
	since := func(path string, size int64) string {
		log := asimage.File(image, path)
		if int64(len(log)) < size {
			return string(log)
		}
		return string(log[size:])
	}
	wanted := &wantedPackages{any: w.anyPackage || code.WholeIndex || searches.MatchString(code.Foreign)}
	names := packageWord.FindAllString(code.Foreign, -1)
	for _, match := range commandLine.FindAllStringSubmatch(since(aptHistory, w.dpkg.historySize), -1) {
		names = append(names, packageWord.FindAllString(match[1], -1)...)
		wanted.any = wanted.any || choosesByPattern(strings.Fields(match[1]))
	}
	// The log has those that were installed only for a while.
	for _, match := range logEntry.FindAllStringSubmatch(since(dpkgLog, w.dpkg.logSize), -1) {
		names = append(names, match[1])
	}
	err := aptrepo.Scan(bytes.NewReader(asimage.File(image, inventory.DpkgStatus)), func(p aptrepo.Package) {
		names = append(append(names, p.Name), aptrepo.Names(p.Needs)...)
	})
	wanted.any = wanted.any || err != nil
	tags := make([][]byte, len(names))
	for i, name := range names {
		t := tagOf(name)
		tags[i] = t[:]
	}
	slices.SortFunc(tags, bytes.Compare)
	wanted.tags = bytes.Join(slices.CompactFunc(tags, bytes.Equal), nil)
	return wanted
}
