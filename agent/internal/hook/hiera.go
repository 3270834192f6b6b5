package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// hiera writes Puppet's hierarchy and data files from the config.
func hiera(ctx context.Context, d deployment.Deployment) (none deployment.Result, err error) {
	config, err := configObject(d)
	if err != nil {
		return none, err
	}
	if hasLegacyHieraData(ctx) {
		return none, errors.New("the metadata also has hiera.datafiles, which would overwrite this hook's hierarchy; move that data to deployments of group hiera")
	}
	for name := range config.Get("datafiles").All() {
		if err := checkHieraName(name); err != nil {
			return none, err
		}
	}
	if hierarchy, given := config.Find("hierarchy"); given {
		if err := writeHierarchy(words(hierarchy)); err != nil {
			return none, err
		}
	}
	for name, data := range config.Get("datafiles").All() {
		if err := writeHieraData(name, data.Sorted().Indented(4)); err != nil {
			return none, err
		}
	}
	return none, nil
}

func hasLegacyHieraData(ctx context.Context) bool {
	if command := strings.Fields(os.Getenv("HEAT_HIERA_ELEMENT_CHECK_CMD")); len(command) > 0 {
		result, err := run(ctx, exec.Command(command[0], command[1:]...))
		return err == nil && strings.TrimSpace(result.Stdout) != "empty"
	}
	document, _ := metadata.Load()
	return !document.Get("hiera", "datafiles").IsNull()
}

func hieraDataDir() string { return setting("HEAT_PUPPET_HIERA_DATADIR", "/etc/puppet/hieradata") }

// writeHierarchy writes the levels as given, since templates quote them for YAML.
func writeHierarchy(levels []string) error {
	text := "\n---\n:backends:\n  - json\n:json:\n  :datadir: " + yamlScalar(hieraDataDir()) + "\n:hierarchy:\n"
	for _, level := range levels {
		if strings.HasPrefix(level, "%") || strings.ContainsAny(level, "\r\n") {
			level = pyjson.NewString(level).JSON()
		}
		text += "  - " + level + "\n"
	}
	if _, err := privateDir(hieraDataDir()); err != nil {
		return err
	}
	return writeThroughLink(setting("HEAT_HIERA_CONFIG", "/etc/puppet/hiera.yaml"), text, 0o600)
}

// yamlScalar quotes a path if YAML would misread it.
func yamlScalar(path string) string {
	if strings.ContainsAny(path, ":#\n") {
		return pyjson.NewString(path).JSON()
	}
	return path
}

// checkHieraName allows levels in subfolders, such as "role/compute".
func checkHieraName(name string) error {
	for part := range strings.SplitSeq(name, "/") {
		if err := metadata.CheckName(part); err != nil {
			return fmt.Errorf("hiera data file %q: %w", name, err)
		}
	}
	return nil
}

func writeHieraData(name, content string) error {
	if err := checkHieraName(name); err != nil {
		return err
	}
	if _, err := privateDir(hieraDataDir()); err != nil {
		return err
	}
	path := filepath.Join(hieraDataDir(), name+".json")
	if _, err := privateDir(filepath.Dir(path)); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(content), 0o600)
}
