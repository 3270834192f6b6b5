package elements

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/elementfile/runparts"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Merge copies the set into hooksDir, which must be empty or absent, keeping
// modes, times and links. Hooks, other scripts and environment files that were
// saved with CRLF or a byte order mark are cleaned in the copy.
func (s *Set) Merge(hooksDir string) error {
	if err := makeDir(hooksDir); err != nil {
		return fmt.Errorf("merge elements: %w", err)
	}
	paths, scripts := s.files.paths(), s.files.scripts()
	for _, name := range paths {
		entry := s.files[name]
		if err := entry.create(name, filepath.Join(hooksDir, name), scripts[name]); err != nil {
			return fmt.Errorf("merge element %s: %w", entry.owner.Name, err)
		}
	}
	// Folders come last, since their modes may forbid what was just done.
	for _, name := range slices.Backward(paths) {
		entry := s.files[name]
		if err := entry.finish(filepath.Join(hooksDir, name)); err != nil {
			return fmt.Errorf("merge element %s: %w", entry.owner.Name, err)
		}
	}
	return nil
}

type scriptKind int

const (
	payload       scriptKind = iota
	script                   // A shell reads it whatever its first line is.
	scriptIfNamed            // Only a #! line tells it from data.
)

// scripts finds the files that will be run or sourced, by their real paths.
func (t hooksTree) scripts() map[string]scriptKind {
	kinds := map[string]scriptKind{}
	for name := range t {
		dir, base := path.Dir(name), path.Base(name)
		target, found := t.follow(name)
		switch {
		case !found:
		case dir == environmentDir, isHookDir(dir) && runparts.ScriptName.MatchString(base) && isExecutable(t[target].mode):
			kinds[target] = script
		case kinds[target] == payload && (dir == "bin" || isAgentFile(name) && isExecutable(t[target].mode)):
			kinds[target] = scriptIfNamed
		}
	}
	return kinds
}

// isAgentFile reports whether a path is among the node's refresh scripts or templates.
func isAgentFile(name string) bool {
	return strings.HasPrefix(name, "os-refresh-config/") || strings.HasPrefix(name, "os-apply-config/")
}

func (e treeEntry) create(name, target string, kind scriptKind) error {
	if e.mode.IsDir() {
		return os.Mkdir(target, 0o700)
	}
	if e.link != "" {
		return os.Symlink(e.link, target)
	}
	file, err := e.owner.FS.Open(name)
	if err != nil {
		return e.owner.fileError(name, err)
	}
	defer file.Close()
	var content io.Reader = file
	if kind != payload {
		if content, err = cleanScript(file, kind); err != nil {
			return e.owner.fileError(name, err)
		}
	}
	return writeFile(target, content, e.mode)
}

func (e treeEntry) finish(target string) error {
	if e.link != "" {
		return nil
	}
	if e.mode.IsDir() {
		if err := os.Chmod(target, e.mode); err != nil {
			return err
		}
	}
	return os.Chtimes(target, e.modified, e.modified)
}

// cleanScript goes by the first line. A script that starts cleanly runs as it
// is, and a carriage return further down may be meant.
func cleanScript(file io.Reader, kind scriptKind) (io.Reader, error) {
	reader := bufio.NewReader(file)
	start, _ := reader.Peek(reader.Size()) // A read error comes back when the rest is read.
	firstLine, _, _ := bytes.Cut(start, []byte("\n"))
	cleaned := textfile.Clean(start)
	if bytes.Equal(firstLine, textfile.Clean(firstLine)) || bytes.IndexByte(cleaned, 0) >= 0 ||
		kind == scriptIfNamed && !hasShebang(cleaned) {
		return reader, nil
	}
	data, err := io.ReadAll(reader)
	return bytes.NewReader(textfile.Clean(data)), err
}

// makeDir makes a folder that everyone can read, whatever the umask.
func makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// writeFile gives the file exactly mode, whatever the umask.
func writeFile(target string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	if err := file.Chmod(mode); err != nil {
		return err
	}
	return file.Close()
}
