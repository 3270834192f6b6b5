package nodesetup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	hostsStart = "# HEAT_HOSTS_START - Do not edit manually within this section!\n"
	hostsEnd   = "# HEAT_HOSTS_END\n"
)

var (
	hostsBlock     = regexp.MustCompile(`(?ms)^# HEAT_HOSTS_START.*^# HEAT_HOSTS_END[^\n]*\n?`)
	templateSyntax = regexp.MustCompile(`\{[{%#]|\$`)
)

func (n node) hosts() error {
	entries, err := hostEntries(n.metadata.Get("hosts"))
	if err != nil || entries == "" {
		return err
	}
	// cloud-init rewrites /etc/hosts at each boot from one of these.
	paths, _ := fs.Glob(os.DirFS(n.root), "etc/cloud/templates/hosts.*.tmpl")
	for _, path := range append(paths, "etc/hosts") {
		if err := writeHostsBlock(n.path(path), hostsStart+entries+hostsEnd); err != nil {
			return err
		}
	}
	return nil
}

// hostEntries lower-cases the lines, which also keeps them from posing as a marker.
func hostEntries(value pyjson.Value) (string, error) {
	items := value.Items()
	if value.Kind() != pyjson.List && value.Truthy() {
		items = []pyjson.Value{value}
	}
	var entries string
	for _, item := range items {
		if item.Kind() != pyjson.String {
			return "", errors.New(`metadata key "hosts" must be text, or a list of lines`)
		}
		for line := range strings.Lines(strings.NewReplacer(`\n`, "\n", "\r", "\n").Replace(strings.ToLower(item.Text()))) {
			if strings.TrimSpace(line) != "" {
				entries += endLine(line)
			}
		}
	}
	if syntax := templateSyntax.FindString(entries); syntax != "" {
		return "", fmt.Errorf(`metadata key "hosts" holds %q, which cloud-init would read as template code; remove it`, syntax)
	}
	return entries, nil
}

func writeHostsBlock(path, block string) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := string(data)
	switch {
	case hostsBlock.MatchString(text):
		text = hostsBlock.ReplaceAllLiteralString(text, block)
	case strings.Contains("\n"+text, "\n# HEAT_HOSTS_START"):
		return fmt.Errorf("%s has a HEAT_HOSTS_START line but no end; add the line %q after that section", path, strings.TrimSpace(hostsEnd))
	default:
		text = endLine(text) + "\n" + block + "\n"
	}
	return write(path, text, 0o644)
}
