package readme

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

// Variable is a setting of an element.
type Variable struct {
	Name    string `json:"name"`
	Default string `json:"default"`
	Meaning string `json:"meaning"`
	// File is where it was found: the README, or else a script that gives it a default.
	File string `json:"file"`
}

// InReadme is the File of a documented variable.
const InReadme = "README"

var (
	markdownRow = regexp.MustCompile("(?m)^\\| *(`[^|]*)\\|([^|\n]*)\\|(.*)\\| *$")
	quotedName  = regexp.MustCompile("`([A-Z][A-Z0-9]*(?:_\\w+)*|[a-z]+_proxy)`")
	// rstEntry is a name on a line of its own, with a field list below it.
	rstEntry  = regexp.MustCompile("(?m)^`*([A-Z]\\w+)`* *\n((?: +:.*\n)(?: +.*\n)*)")
	rstField  = regexp.MustCompile(`(?m)^ +:(\w+):`)
	defaulted = regexp.MustCompile(`\$\{(DIB_\w+):?[-=]((?:[^{}\n]|\$\{\w+\})*)\}`)
)

// ofBuilder are set by the builder or the distribution, and read by any element.
var ofBuilder = []string{"DIB_DEBUG_TRACE", "DIB_IMAGE_CACHE", "DIB_INIT_SYSTEM", "DIB_OFFLINE"}

func variables(fsys fs.FS, readme string) []Variable {
	found := []Variable{}
	for _, variable := range slices.Concat(fromTables(readme), fromFieldLists(readme+"\n"), fromScripts(fsys)) {
		if !slices.ContainsFunc(found, func(v Variable) bool { return v.Name == variable.Name }) {
			found = append(found, variable)
		}
	}
	return found
}

func plain(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "")), " ")
}

func fromTables(readme string) []Variable {
	var found []Variable
	for _, row := range markdownRow.FindAllStringSubmatch(readme, -1) {
		names, defaults := quotedName.FindAllStringSubmatch(row[1], -1), strings.Split(row[2], ", ")
		for i, name := range names {
			value := row[2]
			if len(defaults) == len(names) {
				value = defaults[i]
			}
			found = append(found, Variable{Name: name[1], Default: plain(value), Meaning: plain(row[3]), File: InReadme})
		}
	}
	return found
}

func fromFieldLists(readme string) []Variable {
	var found []Variable
	for _, entry := range rstEntry.FindAllStringSubmatch(readme, -1) {
		variable := Variable{Name: entry[1], File: InReadme}
		values := rstField.Split(entry[2], -1)[1:]
		for i, field := range rstField.FindAllStringSubmatch(entry[2], -1) {
			switch strings.ToLower(field[1]) {
			case "default":
				variable.Default = plain(values[i])
			case "description":
				variable.Meaning = plain(values[i])
			}
		}
		found = append(found, variable)
	}
	return found
}

func fromScripts(fsys fs.FS) []Variable {
	var found []Variable
	inEnvironment, _ := fs.Glob(fsys, "environment.d/*")
	inPhases, _ := fs.Glob(fsys, "*.d/[0-9]*")
	for _, file := range append(inEnvironment, inPhases...) {
		if info, err := fs.Stat(fsys, file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
			continue
		}
		data, _ := fs.ReadFile(fsys, file)
		for _, line := range textfile.Lines(data) {
			for _, match := range defaulted.FindAllStringSubmatch(line.Text, -1) {
				if !slices.Contains(ofBuilder, match[1]) {
					found = append(found, Variable{Name: match[1], Default: strings.Trim(match[2], `"'`), File: file})
				}
			}
		}
	}
	return found
}
