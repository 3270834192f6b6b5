// Package osrelease reads the file in which a system names its distribution.
package osrelease

import (
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

// Parse returns the file's values by their names, without quotes.
func Parse(content []byte) map[string]string {
	values := map[string]string{}
	for _, line := range textfile.Lines(content) {
		if name, value, found := strings.Cut(line.Text, "="); found {
			values[name] = strings.Trim(value, `"'`)
		}
	}
	return values
}

// Read parses an image's own file, or else the vendor's. With neither there are no values.
func Read(readFile func(path string) ([]byte, error)) map[string]string {
	content, err := readFile("/etc/os-release")
	if err != nil {
		content, _ = readFile("/usr/lib/os-release")
	}
	return Parse(content)
}
