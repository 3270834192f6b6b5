package heatconfig

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/internal/host/capture"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	timeoutVariable = "HEAT_CONFIG_HOOK_TIMEOUT"
	timeoutOption   = "hook_timeout"
	// timeoutGrace lets a hook that is out of time report its output so far.
	timeoutGrace = 5 * time.Second
	// maxReport holds both logs at their worst escaping, and the outputs.
	maxReport = 32 << 20

	// These are the statuses that timeout(1) and shells use.
	statusTimedOut = 124
	statusNotFound = 127
)

func hookDirs() []string {
	dirs := []string{os.Getenv("HEAT_CONFIG_HOOKS"), "/usr/libexec/heat-config/hooks", "/var/lib/heat-config/hooks"}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// findHook returns the path of a group's hook, or nothing.
func findHook(group string) string {
	name := strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) {
			return r
		}
		return -1
	}, group)
	for _, dir := range hookDirs() {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// runHook runs the hook and returns the data of the signal.
func runHook(ctx context.Context, hook string, d deployment.Deployment) pyjson.Value {
	var nothing pyjson.Value
	if hook == "" {
		return deployment.Fail(nothing, statusNotFound, fmt.Sprintf(
			"this node has no hook for group %q in %s; add its heat-config element to the image", d.Group, strings.Join(hookDirs(), " or ")))
	}
	if err := metadata.CheckName(d.ID); err != nil {
		return deployment.Fail(nothing, 1, "the deployment's id "+err.Error())
	}
	timeout, err := process.ParseSeconds(cmp.Or(d.Options.Get(timeoutOption).Text(), os.Getenv(timeoutVariable), "0"))
	if err != nil {
		return deployment.Fail(nothing, 1, fmt.Sprintf("option %s or $%s: %v", timeoutOption, timeoutVariable, err))
	}
	ctx, cancel := process.WithLimit(ctx, timeout)
	defer cancel()
	stdout, stderr := &capture.Tail{Limit: maxReport}, &capture.Tail{Limit: deployment.MaxLog}
	cmd := &exec.Cmd{
		Path: hook, Stdin: strings.NewReader(d.Document.JSON()), Stdout: stdout, Stderr: stderr,
		// Without the runner the deployment counts as failed, so its hook should stop.
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM},
	}
	status, err := process.Run(ctx, cmd, timeoutGrace)
	data := signalData(stdout, stderr, status)
	switch {
	case ctx.Err() != nil:
		return deployment.Fail(data, statusTimedOut, fmt.Sprintf("the hook was stopped after its time limit of %v", timeout))
	case err != nil:
		return deployment.Fail(data, statusNotFound, err.Error())
	case stdout.Overflowed():
		return deployment.Fail(data, 1, fmt.Sprintf("the hook printed more than %d MiB", maxReport>>20))
	}
	return data
}

// signalData is the JSON object that the hook printed, or else its plain output.
func signalData(stdout, stderr *capture.Tail, status int) pyjson.Value {
	if status == 0 && len(stdout.Bytes()) == 0 {
		return pyjson.NewObject()
	}
	data, err := pyjson.Parse([]byte(stdout.String()))
	if err != nil || data.Kind() != pyjson.Object {
		log := &capture.Tail{Limit: deployment.MaxLog}
		_, _ = log.Write(stdout.Bytes())
		return deployment.Result{Stdout: log.String(), Stderr: stderr.String(), Status: status}.Data()
	}
	if _, reported := data.Find(deployment.StatusKey); !reported && status != 0 {
		own := deployment.Result{Stderr: stderr.String(), Status: status}.Data()
		return pyjson.Update(own, data)
	}
	return data
}
