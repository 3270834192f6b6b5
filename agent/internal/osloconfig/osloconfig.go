// Package osloconfig fills typed settings the way oslo.config does. Each option
// is a key in INI files, a variable OS_SECTION__KEY and a flag --section-key;
// flags win over variables, and those over files.
package osloconfig

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/process"
)

// Option is one setting.
type Option struct {
	// Name is "section.key", or just the key in [DEFAULT].
	Name string
	// Target is a *string, *[]string, *bool or *time.Duration that holds the default.
	Target any
	Help   string
	// Short is a further flag, such as "-c".
	Short string
	// Secret values never refer to other options.
	Secret bool
}

// Config is a program's options and what its command line said.
type Config struct {
	Program string
	Options []Option

	files, dirs []string
	given       []assignment
}

// Set gives an option a value as if by a flag.
func (c *Config) Set(name, value string) {
	c.given = append(c.given, assignment{name, value, flagName(name)})
}

func flagName(name string) string {
	section, key := splitName(name)
	if section != "" {
		section += "-"
	}
	return "--" + section + strings.ReplaceAll(key, "_", "-")
}

func splitName(name string) (section, key string) {
	if section, key, found := strings.Cut(name, "."); found {
		return section, key
	}
	return "", name
}

// FileFlags returns the flags that choose the configuration files.
func (c *Config) FileFlags() []cmdline.Flag {
	add := func(list *[]string) func(string) error {
		return func(path string) error {
			*list = append(*list, path)
			return nil
		}
	}
	return []cmdline.Flag{
		{Names: "--config-file", Value: "FILE", One: add(&c.files), Help: "read this in place of /etc/" + c.Program + ".conf; repeatable"},
		{Names: "--config-dir", Value: "DIR", One: add(&c.dirs), Help: "read its *.conf in place of /etc/" + c.Program + ".conf.d"},
	}
}

// Flags returns FileFlags and a flag for each option.
func (c *Config) Flags() []cmdline.Flag {
	flags := c.FileFlags()
	for _, option := range c.Options {
		flag := cmdline.Flag{Names: strings.TrimSpace(option.Short + " " + flagName(option.Name)), Help: option.Help}
		if _, isSwitch := option.Target.(*bool); isSwitch {
			flag.On = func() { c.Set(option.Name, "true") }
			_, key := splitName(option.Name)
			negated := flagName(strings.TrimSuffix(option.Name, key) + "no" + key)
			flags = append(flags, cmdline.Flag{Names: negated, On: func() { c.Set(option.Name, "false") }})
		} else {
			flag.Value = "VALUE"
			flag.One = func(value string) error {
				c.Set(option.Name, value)
				return nil
			}
		}
		flags = append(flags, flag)
	}
	return flags
}

// Files returns the configuration files that are to be read, in order.
func (c *Config) Files() (files []string, err error) {
	files = slices.Clone(c.orDefault(c.files, ".conf"))
	for _, dir := range c.orDefault(c.dirs, ".conf.d") {
		entries, readErr := os.ReadDir(dir)
		err = errors.Join(err, readErr)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".conf") && !strings.HasPrefix(entry.Name(), ".") {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return files, err
}

func (c *Config) orDefault(paths []string, suffix string) []string {
	for _, dir := range []string{os.Getenv("HOME"), "/etc"} {
		path := filepath.Join(dir, c.Program+suffix)
		if _, err := os.Stat(path); len(paths) == 0 && dir != "" && err == nil {
			return []string{path}
		}
	}
	return paths
}

// Load fills the options' targets.
func (c *Config) Load() error {
	fromFiles, err := c.readFiles()
	if err != nil {
		return err
	}
	chosen := map[string][]assignment{}
	for _, layer := range [][]assignment{fromFiles, c.readEnvironment(), c.given} {
		for _, a := range layer {
			chosen[a.name] = nil
		}
		for _, a := range layer {
			chosen[a.name] = append(chosen[a.name], a)
		}
	}
	for _, option := range c.Options {
		if err := c.assign(option, chosen); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) readFiles() (all []assignment, err error) {
	files, err := c.Files()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		assignments, err := parseINI(file, data)
		if err != nil {
			return nil, err
		}
		all = append(all, assignments...)
	}
	for _, a := range all {
		if c.find(a.name) == nil {
			slog.Warn("ignoring an unknown key", "key", a.name, "at", a.origin)
		}
	}
	return all, nil
}

func (c *Config) readEnvironment() (assignments []assignment) {
	for _, option := range c.Options {
		section, key := splitName(option.Name)
		variable := strings.ToUpper("os_" + cmp.Or(section, "default") + "__" + key)
		if value, set := os.LookupEnv(variable); set {
			assignments = append(assignments, assignment{option.Name, value, "$" + variable})
		}
	}
	return assignments
}

func (c *Config) find(name string) *Option {
	if i := slices.IndexFunc(c.Options, func(o Option) bool { return o.Name == name }); i >= 0 {
		return &c.Options[i]
	}
	return nil
}

func (c *Config) assign(option Option, chosen map[string][]assignment) (err error) {
	var list []string
	for _, a := range chosen[option.Name] {
		value := c.expand(option, a.value, chosen, 0)
		switch target := option.Target.(type) {
		case *string:
			*target = value
		case *[]string:
			if value != "" {
				list = append(list, value)
			}
			*target = list
		case *bool:
			*target, err = parseBool(value)
		case *time.Duration:
			if value != "" {
				*target, err = process.ParseSeconds(value)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %s: %w", a.origin, option.Name, err)
		}
	}
	return nil
}

func parseBool(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", value)
}

// expand replaces $$ by $, and $key or ${section.key} by that option's value.
// Any other $ is text.
func (c *Config) expand(option Option, value string, chosen map[string][]assignment, depth int) string {
	const maxDepth = 4
	if !strings.Contains(value, "$") {
		return value
	}
	section, _ := splitName(option.Name)
	return regexp.MustCompile(`\$(\$|\w+|\{[\w.]+\})`).ReplaceAllStringFunc(value, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		name := strings.Trim(reference, "${}")
		other := c.find(section + "." + name)
		if other == nil {
			other = c.find(strings.TrimPrefix(name, "DEFAULT."))
		}
		if other == nil || option.Secret || other.Name == option.Name || depth == maxDepth {
			return reference
		}
		if given := chosen[other.Name]; len(given) > 0 {
			return c.expand(*other, given[len(given)-1].value, chosen, depth+1)
		}
		switch fallback := other.Target.(type) {
		case *string:
			return *fallback
		case *time.Duration:
			return fmt.Sprint(fallback.Seconds())
		}
		return reference
	})
}
