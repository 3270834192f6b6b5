package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	// maxOutputs is the most that a deployment's outputs may hold together.
	maxOutputs = 2 << 20
	// maxVariable is the kernel's MAX_ARG_STRLEN.
	maxVariable = 128 << 10
)

// workspace is where a hook keeps a deployment's program and finds its outputs.
type workspace struct {
	id, dir string
	// outputsPath is heat_outputs_path: output NAME is the file outputsPath.NAME.
	outputsPath string
	outputs     []string
}

func newWorkspace(hook string, d deployment.Deployment) (w workspace, err error) {
	if err := metadata.CheckName(d.ID); err != nil {
		return w, fmt.Errorf("the deployment's id %w", err)
	}
	variable := "HEAT_" + strings.ToUpper(hook)
	dir, dirErr := privateDir(setting(variable+"_WORKING", "/var/lib/heat-config/heat-config-"+hook))
	outputsDir, outputsErr := privateDir(setting(variable+"_OUTPUTS", "/var/run/heat-config/heat-config-"+hook))
	if err := errors.Join(dirErr, outputsErr); err != nil {
		return w, err
	}
	w = workspace{id: d.ID, dir: dir, outputsPath: filepath.Join(outputsDir, d.ID), outputs: d.Outputs}
	for _, name := range d.Outputs {
		if err := metadata.CheckName(name); err != nil {
			return w, fmt.Errorf("output %w", err)
		}
		// An earlier run's output must not pass for this one's.
		if err := atomicfile.Remove(w.outputsPath + "." + name); err != nil {
			return w, err
		}
	}
	return w, nil
}

// privateDir creates the folder if need be and returns its absolute path.
func privateDir(dir string) (string, error) {
	if err := atomicfile.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	if err := atomicfile.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// write stores a file that is named after the deployment, and returns its path.
func (w workspace) write(suffix, content string, mode fs.FileMode) (string, error) {
	path := filepath.Join(w.dir, w.id+suffix)
	return path, atomicfile.Write(path, []byte(content), mode)
}

// run runs the tool in the workspace and collects the outputs.
func (w workspace) run(ctx context.Context, cmd *exec.Cmd, variables []string) (deployment.Result, error) {
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), variables...)
	result, err := run(ctx, cmd)
	if err != nil {
		return result, err
	}
	room := maxOutputs
	for _, name := range w.outputs {
		text, err := readUpTo(w.outputsPath+"."+name, room+1)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return result, err
		}
		if room -= len(text); room < 0 {
			return result, fmt.Errorf("output %s takes the outputs past %d MiB, which is more than Heat accepts", name, maxOutputs>>20)
		}
		result.Outputs = append(result.Outputs, pyjson.Member{Key: name, Value: pyjson.NewString(text)})
	}
	return result, nil
}

func readUpTo(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)))
	return string(data), err
}

// inputVariables turns the inputs into environment variables. Values that are
// not strings become JSON.
func inputVariables(prefix string, inputs []pyjson.Member) (variables []string, err error) {
	for _, input := range inputs {
		variable := prefix + input.Key + "=" + input.Value.Text()
		switch {
		case input.Key == "" || strings.Contains(input.Key, "=") || strings.Contains(variable, "\x00"):
			return nil, fmt.Errorf("input %q cannot be an environment variable: its name is empty or has =, or it holds a NUL", input.Key)
		case len(variable) >= maxVariable:
			return nil, fmt.Errorf("input %q is over the %d KiB that an environment variable can hold", input.Key, maxVariable>>10)
		}
		variables = append(variables, variable)
	}
	return variables, nil
}

// optionFlag returns the flag with the option's value, if the deployment sets it.
func optionFlag(d deployment.Deployment, option, flag string) []string {
	if value := d.Options.Get(option); value.Truthy() {
		return []string{flag, strings.Join(words(value), ",")}
	}
	return nil
}

// words returns the texts of a list's items, or of a single value, without
// those that are empty.
func words(value pyjson.Value) (texts []string) {
	items := value.Items()
	if value.Kind() != pyjson.List {
		items = []pyjson.Value{value}
	}
	for _, item := range items {
		if item.Text() != "" {
			texts = append(texts, item.Text())
		}
	}
	return texts
}
