package ingottool

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/ingot/ingot/internal/text/textfile"
)

// copyConfFiles returns a subcommand that installs each element's DIR/*.conf in /etc/DIR.
func copyConfFiles(dir string) func([]string) error {
	return func([]string) error {
		return copyBuildFiles(dir+"/*.conf", path.Join("/etc", dir), func(file elementFile) string { return path.Base(file.name) })
	}
}

// copyBuildFiles puts the text files that match pattern in each element into one folder of the image.
func copyBuildFiles(pattern, dir string, nameOf func(elementFile) string) error {
	files, err := buildFiles(pattern)
	if err != nil {
		return err
	}
	if _, err := makeImageDir(dir); err != nil {
		return err
	}
	for _, file := range files {
		// Their readers would take a carriage return for part of a name.
		if err := writeImageFile(path.Join(dir, nameOf(file)), bytes.NewReader(textfile.Clean(file.data))); err != nil {
			return err
		}
	}
	return nil
}

// copyNamedFile is "copy-named-file VARIABLE PATH": it copies the text file
// that the variable names, if it is set, into the image.
func copyNamedFile(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: ingot-tool copy-named-file VARIABLE PATH")
	}
	content, err := readNamedFile(args[0])
	if content == nil {
		return err
	}
	return writeImageFile(args[1], bytes.NewReader(content))
}

// readNamedFile returns the cleaned text of the file that a variable names, or
// nil if it is unset.
func readNamedFile(variable string) ([]byte, error) {
	name := os.Getenv(variable)
	if name == "" {
		return nil, nil
	}
	content, err := textfile.Read(name)
	if err != nil {
		return nil, fmt.Errorf("%s must name a readable file on the build host: %w", variable, err)
	}
	return append([]byte{}, content...), nil
}
