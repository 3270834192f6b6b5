package ingottool

import (
	"fmt"
	"os"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/textfile"
)

const dracutVariable = "DIB_DRACUT_ENABLED_MODULES"

// listDracutModules prints a line for each wanted module: its name, then its packages.
func listDracutModules([]string) error {
	lines, err := dracutModules([]byte(os.Getenv(dracutVariable)))
	if err != nil {
		return fmt.Errorf("%s: %w; write it as a YAML list, such as [{name: lvm, packages: [lvm2]}]", dracutVariable, err)
	}
	_, err = fmt.Print(lines)
	return err
}

func dracutModules(document []byte) (string, error) {
	var modules []struct {
		Name     string
		Packages []string
	}
	if err := yaml.Unmarshal(textfile.Clean(document), &modules); err != nil {
		return "", err
	}
	var lines strings.Builder
	for i, module := range modules {
		if len(strings.Fields(module.Name)) != 1 {
			return "", fmt.Errorf("entry %d needs a name of one word", i+1)
		}
		words := strings.Fields(module.Name + " " + strings.Join(module.Packages, " "))
		fmt.Fprintln(&lines, strings.Join(words, " "))
	}
	return lines.String(), nil
}
