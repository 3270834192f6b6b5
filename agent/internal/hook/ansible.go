package hook

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// ansible runs the config as a playbook, with the inputs as its variables.
func ansible(ctx context.Context, d deployment.Deployment) (none deployment.Result, err error) {
	w, err := newWorkspace("ansible", d)
	if err != nil || !d.Config.Truthy() {
		return none, err
	}
	values := pyjson.NewObject().With("heat_config_id", pyjson.NewString(d.ID))
	values = pyjson.Update(values, pyjson.NewObject(d.Inputs...)).With("heat_outputs_path", pyjson.NewString(w.outputsPath))
	valuesFile, err := w.write("_variables.json", values.JSON(), 0o600)
	if err != nil {
		return none, err
	}
	playbook, err := w.write("_playbook.yaml", d.Config.Text(), 0o600)
	if err != nil {
		return none, err
	}
	inventory := d.Options.Get("inventory").Text()
	if inventory == "" {
		inventory = setting("HEAT_ANSIBLE_INVENTORY", "localhost,")
	} else if !filepath.IsAbs(inventory) {
		inventory = filepath.Join(w.dir, inventory)
	}
	args := slices.Concat(
		[]string{"-i", inventory},
		optionFlag(d, "modulepath", "--module-path"),
		optionFlag(d, "skip_tags", "--skip-tags"),
		optionFlag(d, "tags", "--tags"),
		[]string{playbook, "--extra-vars", "@" + valuesFile},
	)
	var variables []string
	if plugins := d.Options.Get("callback_plugins").Text(); plugins != "" {
		variables = []string{"ANSIBLE_CALLBACK_PLUGINS=" + plugins}
	}
	return w.run(ctx, exec.Command(setting("HEAT_ANSIBLE_CMD", "ansible-playbook"), args...), variables)
}
