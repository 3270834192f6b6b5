package login

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/textfile"
)

// variable drops the CR that an openrc file saved on Windows leaves on each value.
func variable(name string) string { return strings.TrimSuffix(os.Getenv("OS_"+name), "\r") }

// fromEnvironment reads each OS_NAME as the key name.
func fromEnvironment() (e entry, err error) {
	layer := yaml.Node{Kind: yaml.MappingNode}
	for _, assignment := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(assignment, "=")
		if name, ours := strings.CutPrefix(name, "OS_"); ours && variable(name) != "" && name != "CLOUD" && name != "AUTH" {
			layer.Content = append(layer.Content,
				&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToLower(name)},
				&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: variable(name)})
		}
	}
	return e, e.add(&layer)
}

// file is clouds.yaml, secure.yaml or clouds-public.yaml.
type file struct {
	path     string
	Clouds   namedLayers `yaml:"clouds"`
	Profiles namedLayers `yaml:"public-clouds"`
}

type namedLayers map[string]yaml.Node

func (n *namedLayers) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		keepLast(node)
	}
	return node.Decode((*map[string]yaml.Node)(n))
}

func searchPath() []string {
	home, _ := os.UserHomeDir()
	return []string{".", cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config") + "/openstack", home + "/.config/openstack", "/etc/xdg/openstack", "/etc/openstack"}
}

// findFile reads the first file there is: the one named, or stem in one of dirs.
// With none, the result is empty.
func findFile(named, stem string, dirs ...string) (file, error) {
	paths := []string{named}
	for _, dir := range dirs {
		for _, suffix := range []string{".yaml", ".yml", ".json"} {
			paths = append(paths, filepath.Join(dir, stem+suffix))
		}
	}
	for _, path := range paths {
		data, err := textfile.Read(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue
		}
		f := file{path: path}
		if err == nil {
			err = yaml.Unmarshal(data, &f)
		}
		if err != nil {
			return f, fmt.Errorf("%s: %w", path, err)
		}
		return f, nil
	}
	return file{}, nil
}

// files are clouds.yaml and what is laid over it.
type files []file

func findFiles() (files, error) {
	clouds, err := findFile(variable("CLIENT_CONFIG_FILE"), "clouds", searchPath()...)
	beside, besideErr := findFile("", "secure", filepath.Dir(clouds.path))
	secure, secureErr := findFile(variable("CLIENT_SECURE_FILE"), "secure", searchPath()...)
	return files{clouds, beside, secure}, cmp.Or(err, besideErr, secureErr)
}

func (all files) names() (names []string) {
	for _, f := range all {
		names = slices.AppendSeq(names, maps.Keys(f.Clouds))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// entry returns a cloud, laid over its profile.
func (all files) entry(name string) (entry, error) {
	switch names := all.names(); {
	case all[0].path == "" && len(names) == 0:
		return entry{}, fmt.Errorf("no readable clouds.yaml is in %s; name one in OS_CLIENT_CONFIG_FILE", strings.Join(slices.Compact(searchPath()), ", "))
	case !slices.Contains(names, name):
		return entry{}, fmt.Errorf("cloud %q not found; %s has: %s", name, all[0].path, strings.Join(names, ", "))
	}
	own, err := all.layOver(entry{}, name)
	if err != nil || own.Profile == "" {
		return own, err
	}
	public, err := findFile("", "clouds-public", searchPath()...)
	if err != nil {
		return own, err
	}
	var profile entry
	layer := public.Profiles[own.Profile]
	if err := profile.add(&layer); err != nil {
		return own, fmt.Errorf("%s: %w", public.path, err)
	}
	if len(own.Region) > 0 {
		profile.Regions = nil
	}
	return all.layOver(profile, name)
}

func (all files) layOver(e entry, name string) (entry, error) {
	for _, f := range all {
		layer := f.Clouds[name]
		if err := e.add(&layer); err != nil {
			return e, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	return e, nil
}
