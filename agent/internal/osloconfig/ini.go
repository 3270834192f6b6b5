package osloconfig

import (
	"fmt"
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

// assignment gives a value to the option of that name.
type assignment struct {
	name, value string
	// origin says where, for messages: a file and line, a variable or a flag.
	origin string
}

// parseINI reads oslo's dialect: a repeated key makes a list, an indented line
// continues a value, and a # or ; after a value is part of it.
func parseINI(file string, data []byte) (assignments []assignment, err error) {
	section, continuable := "", false
	for i, raw := range strings.Split(string(textfile.Clean(data)), "\n") {
		origin := fmt.Sprintf("%s:%d", file, i+1)
		line := strings.TrimSpace(raw)
		separator := strings.IndexAny(line, "=:")
		switch {
		case line == "":
			continuable = false
		case line[0] == '#' || line[0] == ';':
		case continuable && (raw[0] == ' ' || raw[0] == '\t'):
			assignments[len(assignments)-1].value += "\n" + line
		case line[0] == '[':
			if len(line) < 3 || !strings.HasSuffix(line, "]") {
				return nil, fmt.Errorf("%s: expected a section such as [DEFAULT]", origin)
			}
			section, continuable = strings.TrimSpace(line[1:len(line)-1]), false
		case separator < 1:
			return nil, fmt.Errorf("%s: expected \"key = value\"", origin)
		case section == "":
			return nil, fmt.Errorf("%s: put a section such as [DEFAULT] before the first key", origin)
		default:
			name := optionName(section, strings.TrimSpace(line[:separator]))
			assignments = append(assignments, assignment{name, unquote(strings.TrimSpace(line[separator+1:])), origin})
			// A file whose keys are all indented has no continuations.
			continuable = raw[0] != ' ' && raw[0] != '\t'
		}
	}
	return assignments, nil
}

func optionName(section, key string) string {
	name := strings.ToLower(strings.ReplaceAll(section+"."+key, "-", "_"))
	return strings.TrimPrefix(name, "default.")
}

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return value[1:last]
	}
	return value
}
