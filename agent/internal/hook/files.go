package hook

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/ingot/ingot/agent/internal/atomicfile"
	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// jsonFile writes each value of the config to the path that is its key.
func jsonFile(_ context.Context, d deployment.Deployment) (none deployment.Result, err error) {
	config, err := configObject(d)
	if err != nil {
		return none, err
	}
	umask := syscall.Umask(0)
	syscall.Umask(umask)
	for path, value := range config.All() {
		if err := writeThroughLink(path, value.Sorted().Indented(4), 0o666&^fs.FileMode(umask)); err != nil {
			return none, err
		}
	}
	return none, nil
}

// cfnInit leaves the config where cfn-init looks for it, and runs that.
func cfnInit(ctx context.Context, d deployment.Deployment) (none deployment.Result, err error) {
	config, err := configObject(d)
	if err != nil {
		return none, err
	}
	dir, err := privateDir(setting("HEAT_CFN_INIT_LAST_METADATA_DIR", "/var/cache/heat-cfntools"))
	if err != nil {
		return none, err
	}
	document := pyjson.NewObject().With("AWS::CloudFormation::Init", config)
	if err := atomicfile.Write(filepath.Join(dir, "last_metadata"), []byte(document.JSON()), 0o600); err != nil {
		return none, err
	}
	return run(ctx, exec.Command(setting("HEAT_CFN_INIT_CMD", "cfn-init")))
}

// writeThroughLink replaces the file that path leads to. An existing one keeps
// its mode and owner.
func writeThroughLink(path, content string, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if _, err := privateDir(filepath.Dir(path)); err != nil {
		return err
	}
	return atomicfile.WriteAs(path, []byte(content), atomicfile.Existing(path, mode))
}

// configObject returns a config that is an object, or JSON or YAML text of one.
func configObject(d deployment.Deployment) (config pyjson.Value, err error) {
	if config = d.Config; config.Kind() == pyjson.String {
		if config, err = pyjson.Parse([]byte(d.Config.Text())); err != nil {
			config, err = parseYAML(d.Config.Text())
		}
	}
	switch {
	case err == nil && config.IsNull():
		return pyjson.NewObject(), nil
	case err == nil && config.Kind() != pyjson.Object:
		err = errors.New("the config must be a map; use OS::Heat::StructuredConfig")
	}
	return config, err
}
