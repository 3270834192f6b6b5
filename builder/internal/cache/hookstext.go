package cache

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/plan"
)

// hooksText is a file of the hooks tree, read as code.
type hooksText struct {
	// text is empty if the file cannot be code.
	text string
	code code
	// builtIn is set if the file is Ingot's own, and no hook has altered it.
	builtIn bool
}

// readText returns a file's content if it could be code, and is empty otherwise.
func readText(name string) string {
	// From this size on, a file is taken to be data.
	const maxText = 1 << 20
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
		return ""
	}
	content, _ := os.ReadFile(name)
	if bytes.IndexByte(content, 0) >= 0 {
		return ""
	}
	return string(content)
}

func isScript(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, _ = file.Read(start[:])
	return string(start[:]) == "#!"
}

func (h *hooksTree) read(name string) *hooksText {
	if known := h.texts[name]; known != nil {
		return known
	}
	file := &hooksText{text: readText(filepath.Join(h.dir, name))}
	// Reading is quick, and parsing is not.
	source := [2]string{name, file.text}
	if _, parsed := h.parsed[source]; !parsed {
		h.parsed[source] = readCode(name, file.text)
	}
	file.code, file.builtIn = h.parsed[source], h.isShipped(name)
	// A built-in hook takes names apart on purpose.
	file.code.buildsNames = file.code.buildsNames || file.builtIn
	h.texts[name] = file
	return file
}

func (h *hooksTree) isBuiltIn(name string) bool {
	owner, known := h.set.Owner(name)
	return known && owner.Dir == "" && h.read(name).builtIn
}

// isShipped compares bytes, since Ingot's own files include keyrings.
func (h *hooksTree) isShipped(name string) bool {
	owner, known := h.set.Owner(name)
	if !known || owner.Dir != "" {
		return false
	}
	content, err := os.ReadFile(filepath.Join(h.dir, name))
	if err != nil {
		return false
	}
	if target, err := os.Readlink(filepath.Join(h.dir, name)); err == nil {
		name = path.Join(path.Dir(name), target)
	}
	shipped, err := fs.ReadFile(owner.FS, name)
	return err == nil && bytes.Equal(shipped, content)
}

// helpersOf returns the programs of bin/ that a hook names, and those they name.
// For a third party's hook, the programs of static/ count too.
func (h *hooksTree) helpersOf(hook *hooksText) (helpers []*hooksText) {
	var found []string
	for texts := []string{hook.text}; len(texts) > 0; texts = texts[1:] {
		words := commandWords(texts[0])
		for _, file := range h.files {
			isHelper := file.parent() == binDir || !hook.builtIn && file.isProgram() && strings.HasPrefix(file.path, staticDir+"/")
			if isHelper && words[path.Base(file.path)] && !slices.Contains(found, file.path) {
				found, texts = append(found, file.path), append(texts, h.read(file.path).text)
			}
		}
	}
	slices.Sort(found)
	for _, name := range found {
		helpers = append(helpers, h.read(name))
	}
	return helpers
}

func commandWords(text string) names {
	words := names{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\n/\"'`;|&()<>=", r) }) {
		words[word] = true
	}
	return words
}

// configuredVariables returns the words of third parties' files in environment.d.
func (h *hooksTree) configuredVariables() names {
	var all code
	for _, file := range h.files {
		if file.parent() == environmentDir && file.path != plan.InstallTypeFile && !h.isBuiltIn(file.path) {
			all.add(h.read(file.path).code)
		}
	}
	return all.words
}
