// Package nodesetup holds the refresh scripts that turn metadata keys into host
// settings, as "ingot-agent node-setup STEP". A step does nothing if its key is
// absent, checks all its values before it writes, and can run any number of times.
package nodesetup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/logging"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/agent/internal/netconfig"
	"github.com/ingot/ingot/agent/internal/netconfig/change"
	"github.com/ingot/ingot/internal/template/pyjson"
)

var steps = map[string]func(node) error{
	"sysctl":    node.sysctl,
	"network":   node.network,
	"gateway":   node.gateway,
	"hieradata": node.hieradata,
	"hosts":     node.hosts,
}

// node is the host that the steps act on.
type node struct {
	root      string
	metadata  pyjson.Value
	run       func(ctx context.Context, argv ...string) error
	netConfig func(args []string) int
}

// Main runs the step named in args.
func Main(args []string) int {
	names := strings.Join(slices.Sorted(maps.Keys(steps)), ", ")
	command := cmdline.Command{Name: "node-setup", Words: "STEP", Summary: "Apply one part of the node's metadata: " + names + "."}
	words, status, done := command.Parse(args)
	if done {
		return status
	}
	if len(words) != 1 || steps[words[0]] == nil {
		fmt.Fprintln(os.Stderr, "node-setup: name one step:", names)
		return cmdline.ExitUsage
	}
	logging.Setup("node-setup "+words[0], slog.LevelInfo, "")
	document, err := metadata.Load()
	if err == nil {
		err = steps[words[0]](node{root: "/", metadata: document, run: change.Run, netConfig: netconfig.Main})
	}
	return logging.ExitStatus(err)
}

func (n node) path(parts ...string) string { return filepath.Join(n.root, filepath.Join(parts...)) }

// members returns the keys of the object at a path in the metadata, sorted.
func (n node) members(keys ...string) ([]pyjson.Member, error) {
	value := n.metadata.Get(keys...)
	if value.Truthy() && value.Kind() != pyjson.Object {
		return nil, fmt.Errorf("metadata key %q must be a map, not of type %s", strings.Join(keys, "."), value.Kind())
	}
	return slices.SortedFunc(slices.Values(value.Members()), func(a, b pyjson.Member) int {
		return strings.Compare(a.Key, b.Key)
	}), nil
}

// write replaces a file if its content differs. A file that exists keeps its
// mode and owner, and a link to it stays a link.
func write(path, text string, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, []byte(text)) {
		return nil
	}
	slog.Info("writing " + path)
	if err := atomicfile.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	err := atomicfile.WriteAs(path, []byte(text), atomicfile.Existing(path, mode))
	if errors.Is(err, syscall.EBUSY) {
		// A mount point, as /etc/hosts is in a container, cannot be renamed over.
		return os.WriteFile(path, []byte(text), mode)
	}
	return err
}
