// Package selinux labels an image's files from the image's own policy.
//
// A label follows from a file's path and type alone, by the rules in the
// policy's file_contexts. This package reads them as libselinux does, and puts
// the labels on a tree's entries. No label is given to the host's kernel, so it
// does not matter whether the host runs SELinux, or with which policy.
package selinux

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/ingot/ingot/builder/internal/rootfs"
)

const configFile = "/etc/selinux/config"

// config is what the node will make of configFile.
type config struct {
	mode string // empty if the file sets none, which means permissive
	name string
}

// parseConfig is as strict as libselinux, since it is the node that decides
// whether labels are needed: the first valid mode counts, and the last name.
func parseConfig(text string) config {
	c := config{name: "targeted"}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		value = strings.TrimSpace(value)
		if strings.EqualFold(strings.TrimSpace(key), "SELINUXTYPE") {
			c.name = value
		}
		for _, mode := range []string{"enforcing", "permissive", "disabled"} {
			if key == "SELINUX" && c.mode == "" && strings.HasPrefix(strings.ToLower(value), mode) {
				c.mode = mode
			}
		}
	}
	return c
}

// Load returns the policy that the image will boot with, or nil if it has none
// or disables SELinux.
func Load(root rootfs.Root, warn func(string)) (*Policy, error) {
	text, err := root.ReadFile(configFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c := parseConfig(string(text))
	contexts := path.Join("/etc/selinux", c.name, "contexts/files/file_contexts")
	installed := root.Has(contexts)
	if installed && c.mode != "disabled" {
		return readPolicy(root, contexts)
	}
	if c.mode == "enforcing" {
		warn(fmt.Sprintf("%s enforces the SELinux policy %q, but the image has no %s, so it may not boot; "+
			"install that policy, correct SELINUXTYPE, or add the element disable-selinux", configFile, c.name, contexts))
	}
	return nil, nil
}

// readPolicy reads a file_contexts and the optional files beside it.
func readPolicy(root rootfs.Root, contexts string) (*Policy, error) {
	p := newPolicy()
	// Later rules win, and the administrator's aliases apply before the distribution's.
	for _, file := range []struct {
		suffix string
		add    func(name string, content []byte) error
	}{
		{"", p.addRules}, {".homedirs", p.addRules}, {".local", p.addRules},
		{".subs", p.addAliases}, {".subs_dist", p.addAliases},
	} {
		content, err := root.ReadFile(contexts + file.suffix)
		if err == nil {
			err = file.add(contexts+file.suffix, content)
		}
		if err != nil && (file.suffix == "" || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
	}
	return p, nil
}
