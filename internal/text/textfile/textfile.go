// Package textfile reads text as editors really save it, so that every parser
// sees UTF-8 with LF line ends.
package textfile

import (
	"bytes"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the cleaned content of a file.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return Clean(data), err
}

// Clean drops a byte order mark, decodes UTF-16 that has one, and turns CRLF
// and CR into LF.
func Clean(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Neither decoder fails.
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// Line is a trimmed line and its number, counted from 1.
type Line struct {
	Number int
	Text   string
}

// Lines returns the lines of data that are neither blank nor # comments.
func Lines(data []byte) []Line {
	var lines []Line
	for i, text := range strings.Split(string(Clean(data)), "\n") {
		if text = strings.TrimSpace(text); text != "" && text[0] != '#' {
			lines = append(lines, Line{Number: i + 1, Text: text})
		}
	}
	return lines
}

// Items splits lists whose items lie between commas or spaces.
func Items(lists ...string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(lists, " "), ",", " "))
}
