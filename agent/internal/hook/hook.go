// Package hook holds the built-in hooks. A hook reads one deployment as JSON on
// standard input, applies it with some tool, and prints the result as JSON. It
// exits 0 even when the tool fails, because the result says so.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/internal/host/capture"
)

// stopGrace is how long a tool may take to stop when its hook is told to.
const stopGrace = 2 * time.Second

var hooks = map[string]func(context.Context, deployment.Deployment) (deployment.Result, error){
	"ansible":      ansible,
	"apply-config": applyConfig,
	"cfn-init":     cfnInit,
	"docker-cmd":   dockerCmd,
	"hiera":        hiera,
	"json-file":    jsonFile,
	"puppet":       puppet,
	"script":       script,
}

// Main runs the hook that args names.
func Main(args []string) int {
	names := strings.Join(slices.Sorted(maps.Keys(hooks)), ", ")
	command := cmdline.Command{
		Name:    "ingot-agent hook",
		Words:   "NAME < DEPLOYMENT.json",
		Summary: "Apply one deployment and print the result. The hooks are " + names + ".",
	}
	words, status, done := command.Parse(args)
	if done {
		return status
	}
	if len(words) != 1 || hooks[words[0]] == nil {
		fmt.Fprintln(os.Stderr, "ingot-agent hook: name one of", names)
		return cmdline.ExitUsage
	}
	input, readErr := io.ReadAll(os.Stdin)
	d, err := deployment.Parse(input)
	if err = errors.Join(readErr, err); err != nil {
		fmt.Fprintln(os.Stderr, "ingot-agent hook: standard input:", err)
		return 1
	}
	// When the runner ends a hook, the output so far is still worth reporting.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	result, err := hooks[words[0]](ctx, d)
	data := result.Data()
	if err != nil {
		data = deployment.Fail(data, cmp.Or(result.Status, 1), err.Error())
	}
	if _, err := fmt.Print(data.JSON()); err != nil {
		return 1
	}
	return 0
}

func setting(variable, fallback string) string { return cmp.Or(os.Getenv(variable), fallback) }

// run runs a tool and keeps the end of its output, which also goes to any
// writers that cmd already has. The error is set if the tool could not start.
func run(ctx context.Context, cmd *exec.Cmd) (deployment.Result, error) {
	stdout, stderr := &capture.Tail{Limit: deployment.MaxLog}, &capture.Tail{Limit: deployment.MaxLog}
	cmd.Stdout = io.MultiWriter(stdout, cmp.Or(cmd.Stdout, io.Discard))
	cmd.Stderr = io.MultiWriter(stderr, cmp.Or(cmd.Stderr, io.Discard))
	status, err := process.Run(ctx, cmd, stopGrace)
	if err != nil {
		// This is what a shell gives for a command that it cannot find.
		status = 127
	}
	return deployment.Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: status}, err
}

func applyConfig(ctx context.Context, _ deployment.Deployment) (deployment.Result, error) {
	return run(ctx, exec.Command(setting("HEAT_APPLY_CONFIG_CMD", "os-apply-config")))
}
