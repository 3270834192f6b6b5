package collector

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// HeatLocal reads the metadata that cloud-init left at first boot.
type HeatLocal struct{ Paths []string }

// Fetch merges the files' top-level keys.
func (h *HeatLocal) Fetch(context.Context, []Entry, *Memory) ([]Entry, error) {
	var merged pyjson.Value
	var failures error
	for _, path := range h.Paths {
		document, err := metadata.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
		merged = pyjson.Update(merged, document)
	}
	if !merged.Truthy() {
		return nil, failures
	}
	if failures != nil {
		slog.Warn("skipping a file of heat_local", "error", failures)
	}
	return whole("heat_local", merged, nil)
}

// Local reads folders of JSON files that the administrator keeps.
type Local struct{ Paths []string }

// Fetch returns an entry for each file, sorted by name.
func (l *Local) Fetch(context.Context, []Entry, *Memory) (entries []Entry, err error) {
	for _, dir := range l.Paths {
		found, err := readLocalDir(dir)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

func readLocalDir(dir string) (entries []Entry, err error) {
	info, err := statTrusted(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Getuid() {
		return nil, fmt.Errorf("%s belongs to user %d, who could configure this node; chown it to user %d", dir, owner, os.Getuid())
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, file.Name())
		info, err := statTrusted(path)
		if info != nil && !info.Mode().IsRegular() {
			continue
		} else if err != nil {
			return nil, err
		}
		document, err := metadata.ReadFile(path)
		if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{file.Name(), document})
	}
	return entries, err
}

func statTrusted(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && info.Mode()&0o002 != 0 {
		err = fmt.Errorf("anyone can write to %s; chmod o-w it", path)
	}
	return info, err
}
