// Package collectcache is the folder in which os-collect-config keeps metadata.
// Its files are those of the Python tool:
//
//	NAME.json             an entry as last collected
//	NAME.json.orig        as first collected
//	NAME.json.last        as it was when the command last succeeded
//	os_config_files.json  the paths of the entries, in merge order
//
// To them it adds one file of its own, for State.
package collectcache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/collector"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// ListName is the name of the list of entries, which no entry may take.
const ListName = "os_config_files"

const firstSuffix, lastSuffix = ".orig", ".last"

// Cache is the folder.
type Cache struct{ Dir string }

// Path returns the file of an entry.
func (c Cache) Path(name string) string {
	// Cleaning the path would make it differ from what the Python tool lists.
	return strings.TrimSuffix(c.Dir, "/") + "/" + name + ".json"
}

// Read returns the named entries, or nothing if one cannot be read.
func (c Cache) Read(names []string) (entries []collector.Entry) {
	for _, name := range names {
		value, err := metadata.ReadFile(c.Path(name))
		if err != nil {
			return nil
		}
		entries = append(entries, collector.Entry{Name: name, Value: value})
	}
	return entries
}

// Store writes the entries and returns those that the command has not yet
// succeeded with. Of entries with one name, the last counts.
func (c Cache) Store(entries []collector.Entry) (changed []collector.Entry, err error) {
	if err := atomicfile.MkdirAll(c.Dir, 0o777); err != nil {
		return nil, err
	}
	for name, value := range Combine(entries).All() {
		path, text := c.Path(name), []byte(value.Indented(1))
		_, statErr := os.Stat(path + firstSuffix)
		if statErr != nil {
			err = atomicfile.Write(path+firstSuffix, text, 0o600)
		}
		if err := errors.Join(err, update(path, text)); err != nil {
			return nil, err
		}
		if statErr != nil || !holds(path+lastSuffix, text, value) {
			changed = append(changed, collector.Entry{Name: name, Value: value})
		}
	}
	return changed, nil
}

// Combine returns the entries as one object, by name.
func Combine(entries []collector.Entry) pyjson.Value {
	members := make([]pyjson.Member, len(entries))
	for i, entry := range entries {
		members[i] = pyjson.Member{Key: entry.Name, Value: entry.Value}
	}
	return pyjson.NewObject(members...)
}

// holds reports whether the file has the value, whose usual form is text.
func holds(path string, text []byte, value pyjson.Value) bool {
	stored, err := os.ReadFile(path)
	if err != nil || bytes.Equal(stored, text) {
		return err == nil
	}
	parsed, err := pyjson.Parse(stored)
	return err == nil && pyjson.Equal(parsed, value)
}

// update spares the disk a write that would change nothing.
func update(path string, text []byte) error {
	if stored, err := os.ReadFile(path); err == nil && bytes.Equal(stored, text) {
		return nil
	}
	return atomicfile.Write(path, text, 0o600)
}

// WriteList records which files make up the metadata.
func (c Cache) WriteList(paths []string) error {
	return update(c.Path(ListName), []byte(pyjson.NewStrings(paths).JSON()))
}

// Commit records that the command has succeeded with the entries.
func (c Cache) Commit(entries []collector.Entry) error {
	for _, entry := range entries {
		if err := update(c.Path(entry.Name)+lastSuffix, []byte(entry.Value.Indented(1))); err != nil {
			return err
		}
	}
	return nil
}

// BackUp makes the cache's files in dir the same as the cache's own. It touches
// nothing else there, so a mistaken dir loses nothing of another kind.
func (c Cache) BackUp(dir string) error {
	if err := atomicfile.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	names, err := cacheFiles(c.Dir)
	stale, staleErr := cacheFiles(dir)
	if err = errors.Join(err, staleErr); err != nil {
		return err
	}
	for _, name := range names {
		text, readErr := os.ReadFile(filepath.Join(c.Dir, name))
		if readErr == nil {
			readErr = update(filepath.Join(dir, name), text)
		}
		err = errors.Join(err, readErr)
	}
	for _, name := range stale {
		// Only an entry of ours has a first version beside it.
		first := strings.TrimSuffix(strings.TrimSuffix(name, lastSuffix), firstSuffix) + firstSuffix
		if !slices.Contains(names, name) && slices.Contains(stale, first) {
			err = errors.Join(err, atomicfile.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}

func cacheFiles(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		base := strings.TrimSuffix(strings.TrimSuffix(entry.Name(), lastSuffix), firstSuffix)
		if strings.HasSuffix(base, ".json") && entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
