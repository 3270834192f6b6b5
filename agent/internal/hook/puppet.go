package hook

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	puppetDebugLogs = "/var/log/puppet"
	// puppetChanged is the detailed exit code for success with changes.
	puppetChanged = 2
	// maxPuppetLog bounds each log, since its folder is usually in memory.
	maxPuppetLog = 32 << 20
)

// puppet applies the config as a manifest, with the inputs as facts or hiera data.
func puppet(ctx context.Context, d deployment.Deployment) (none deployment.Result, err error) {
	w, err := newWorkspace("puppet", d)
	if err != nil {
		return none, err
	}
	facts, err := puppetFacts(ctx, d)
	if err != nil {
		return none, err
	}
	manifest, err := w.write(".pp", d.Config.Text(), 0o700)
	if err != nil {
		return none, err
	}
	args, err := puppetArgs(d)
	if err != nil {
		return none, err
	}
	stdout, err := openPuppetLog(d, "stdout")
	if err != nil {
		return none, err
	}
	defer stdout.file.Close()
	stderr, err := openPuppetLog(d, "stderr")
	if err != nil {
		return none, err
	}
	defer stderr.file.Close()
	cmd := exec.Command(setting("HEAT_PUPPET_CMD", "puppet"), append(args, manifest)...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	result, err := w.run(ctx, cmd, append(facts, "FACTER_heat_outputs_path="+w.outputsPath))
	if result.Status == puppetChanged {
		result.Status = 0
	}
	return result, err
}

func puppetArgs(d deployment.Deployment) ([]string, error) {
	args := slices.Concat(
		[]string{"apply", "--color", "false", "--detailed-exitcodes", "--logdest", "console"},
		optionFlag(d, "modulepath", "--modulepath"),
		optionFlag(d, "tags", "--tags"),
	)
	for _, level := range []string{"debug", "verbose"} {
		if d.Options.Get("enable_" + level).Truthy() {
			dir, err := privateDir(puppetDebugLogs)
			if err != nil {
				return nil, err
			}
			args = append(args, "--"+level, "--logdest", filepath.Join(dir, "heat-"+level+".log"))
		}
	}
	return args, nil
}

// puppetFacts returns the facts as variables, and writes the hiera data if asked.
func puppetFacts(ctx context.Context, d deployment.Deployment) (facts []string, err error) {
	if name := fullHostName(ctx); name != "" {
		facts = append(facts, "FACTER_fqdn="+name)
	}
	if enabled, set := d.Options.Find("enable_facter"); !set || enabled.Truthy() {
		inputs, err := inputVariables("FACTER_", d.Inputs)
		if err != nil {
			return nil, err
		}
		facts = append(facts, inputs...)
	}
	if d.Options.Get("enable_hiera").Truthy() {
		facts = append(facts, "FACTER_deploy_config_name="+d.Name)
		err = writeHieraData("heat_config_"+d.Name, pyjson.NewObject(d.Inputs...).JSON())
	}
	return facts, err
}

func fullHostName(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if result, _ := run(ctx, exec.Command("hostname", "-f")); result.Status == 0 {
		return strings.TrimSpace(result.Stdout)
	}
	return ""
}

// puppetLog is a copy of Puppet's output that can be followed while it runs.
type puppetLog struct {
	file *os.File
	room int
}

func openPuppetLog(d deployment.Deployment, stream string) (*puppetLog, error) {
	log := &puppetLog{room: maxPuppetLog}
	dir, err := privateDir(setting("HEAT_PUPPET_LOGDIR", "/var/run/heat-config/deployed"))
	if err != nil {
		return log, err
	}
	name := metadata.FileName(strings.NewReplacer(":", "-", "T", "-").Replace(d.CreationTime) + "-" + d.ID)
	log.file, err = os.OpenFile(filepath.Join(dir, name+"-"+stream+".log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return log, err
}

// Write never fails, since a full log must not stop Puppet.
func (l *puppetLog) Write(data []byte) (int, error) {
	written, _ := l.file.Write(data[:min(len(data), l.room)])
	l.room -= written
	return len(data), nil
}
