package hook

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const managedLabel = "managed_by=docker-cmd"

// container is one item of a docker-cmd config.
type container struct {
	name       string
	Action     string       `json:"action"`
	StartOrder float64      `json:"start_order"`
	ExitCodes  []int        `json:"exit_codes"`
	Image      string       `json:"image"`
	Command    pyjson.Value `json:"command"`
	Detach     *bool        `json:"detach"`
	// fields holds every key, for those that only become flags.
	fields pyjson.Value
}

// dockerCmd starts containers, or runs commands in them, in their start order.
func dockerCmd(ctx context.Context, d deployment.Deployment) (total deployment.Result, err error) {
	if d.Input("deploy_action") == "DELETE" {
		return total, nil
	}
	containers, err := readContainers(d)
	if err != nil {
		return total, err
	}
	for _, c := range containers {
		args := c.execArgs
		if c.Action == "run" {
			args = c.runArgs
		}
		result, err := docker(ctx, args(ctx, d)...)
		total.Stdout, total.Stderr = joinLogs(total.Stdout, result.Stdout), joinLogs(total.Stderr, result.Stderr)
		if err != nil || !slices.Contains(c.ExitCodes, result.Status) {
			total.Status = cmp.Or(result.Status, 1)
		}
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func joinLogs(earlier, later string) string {
	if earlier != "" && later != "" {
		earlier += "\n"
	}
	joined := earlier + later
	return strings.ToValidUTF8(joined[max(0, len(joined)-deployment.MaxLog):], "")
}

func readContainers(d deployment.Deployment) (containers []container, err error) {
	config, err := configObject(d)
	for name, fields := range config.All() {
		c := container{name: name, fields: fields, Action: "run", ExitCodes: []int{0}}
		if err := cmp.Or(fields.Decode(&c), c.check()); err != nil {
			return nil, fmt.Errorf("container %s: %w", name, err)
		}
		containers = append(containers, c)
	}
	slices.SortStableFunc(containers, func(a, b container) int { return cmp.Compare(a.StartOrder, b.StartOrder) })
	return containers, err
}

func (c *container) check() error {
	switch {
	case c.Action != "run" && c.Action != "exec":
		return fmt.Errorf("action must be run or exec, not %q", c.Action)
	case c.Action == "run" && c.Image == "":
		return errors.New("an image is needed")
	case c.Action == "exec" && len(c.command()) < 2:
		return errors.New("exec needs a command whose first word names the container")
	}
	return nil
}

func (c *container) command() (command []string) {
	if c.Command.Kind() != pyjson.List {
		return strings.Fields(c.Command.Text())
	}
	for _, word := range c.Command.Items() {
		command = append(command, word.Text())
	}
	return command
}

// flags turns each of the keys into a flag for each of its values.
func (c *container) flags(keys ...string) (flags []string) {
	for _, key := range keys {
		flag := strings.NewReplacer("environment", "env", "volumes_from", "volumes-from", "volumes", "volume", "_", "-").Replace(key)
		values := words(c.fields.Get(key))
		if pairs := c.fields.Get(key); pairs.Kind() == pyjson.Object {
			values = nil
			for name, value := range pairs.All() {
				values = append(values, name+"="+value.Text())
			}
		}
		for _, value := range values {
			flags = append(flags, "--"+flag+"="+value)
		}
	}
	return flags
}

func (c *container) runArgs(ctx context.Context, d deployment.Deployment) []string {
	name := c.name
	// A container of an earlier deployment may hold the name until it is cleaned up.
	if len(dockerLines(ctx, "inspect", "--type", "container", "--format", "exists", name)) > 0 {
		name += "-" + strings.ToLower(rand.Text()[:8])
	}
	args := []string{
		"run", "--name", name,
		"--label", "deploy_stack_id=" + d.Input("deploy_stack_id"),
		"--label", "deploy_resource_name=" + d.Input("deploy_resource_name"),
		"--label", "config_id=" + d.ID,
		"--label", "container_name=" + c.name,
		"--label", managedLabel,
	}
	if c.Detach == nil || *c.Detach {
		args = append(args, "--detach=true")
	}
	flags := c.flags("env_file", "environment", "net", "pid", "privileged", "restart", "user", "volumes", "volumes_from")
	return slices.Concat(args, flags, []string{c.Image}, c.command())
}

func (c *container) execArgs(ctx context.Context, d deployment.Deployment) []string {
	command := c.command()
	names := dockerLines(ctx, "ps", "-a", "--filter", "label=container_name="+command[0], "--filter", "label=config_id="+d.ID, "--format", "{{.Names}}")
	if len(names) > 0 {
		command[0] = names[0]
	}
	return slices.Concat([]string{"exec"}, c.flags("privileged", "user"), command)
}

func docker(ctx context.Context, args ...string) (deployment.Result, error) {
	return run(ctx, exec.Command(setting("HEAT_DOCKER_CMD", "docker"), args...))
}

// dockerLines returns what a query prints, or nothing if it fails.
func dockerLines(ctx context.Context, args ...string) []string {
	result, err := docker(ctx, args...)
	if err != nil || result.Status != 0 {
		return nil
	}
	return strings.FieldsFunc(result.Stdout, func(r rune) bool { return r == '\n' })
}
