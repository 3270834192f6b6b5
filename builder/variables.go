package builder

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/hooks/shelllib"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/elementfile/elementvars"
	"github.com/ingot/ingot/internal/text/secret"
)

// exportVariables adds the variables and functions that all hooks see.
func (b *build) exportVariables() error {
	var folders []elementvars.Element
	for _, element := range b.set.Elements {
		folders = append(folders, elementvars.Element{Name: element.Name, Dir: element.Dir})
	}
	described, err := elementvars.Describe(folders, libraryDir)
	if err != nil {
		return err
	}
	b.env = b.env.With(environ.Env{
		"LC_ALL": "C",
		"PATH":   hostPath(b.env["PATH"]),
		"_LIB":   shellLibDir,

		"TMP_BUILD_DIR":  buildDir,
		"TMP_IMAGE_DIR":  imageDir,
		"TMP_HOOKS_PATH": hooksDir,
		"TMP_MOUNT_PATH": rootDir,

		"ELEMENTS_PATH":      strings.Join(append(b.catalog.Dirs(), libraryDir), ":"),
		"IMAGE_ELEMENT":      described.Names,
		"IMAGE_ELEMENT_YAML": described.YAML,
		"DIB_ARGS":           b.report.secrets.Apply(strings.Join(b.Options.Args, " ")),
		"DIB_ENV":            b.initialSettings().Declare(),

		"DIB_ROOT_LABEL":  b.layout.Root().Label,
		"DIB_ROOT_FSTYPE": string(b.layout.Root().Type),
		"DIB_BOOT_LABEL":  b.bootLabel(),
		"DIB_MOUNTPOINTS": strings.Join(b.layout.MountPoints(), "|"),

		"INGOT_ARCH":        b.arch,
		"INGOT_STORAGE":     b.storageKinds(),
		"INGOT_ROOT_GROUP":  b.rootGroup(),
		"INGOT_PROGRESS":    "1",
		"INGOT_ATTACHMENTS": attachmentsDir,
		// Its device nodes would be placeholders; the kernel supplies its own.
		"DRACUT_NO_MKNOD": "1",
	})
	b.env.SetDefault("USER", b.Caller.Name)
	b.env.SetDefault("HOME", b.Caller.Home)
	python, _ := exec.LookPath("python3")
	b.env.SetDefault("DIB_PYTHON_EXEC", python)
	b.env.SetFunction("die", shelllib.Die)
	b.env.SetFunction("get_image_element_array", described.ArrayFunction)
	return nil
}

// hostPath puts the stand-ins first and adds the system folders that an
// ordinary account lacks.
func hostPath(callerPath string) string {
	dirs := append([]string{chroot.BinDir}, filepath.SplitList(callerPath)...)
	for _, dir := range filepath.SplitList(chroot.SystemPath) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, ":")
}

// initialSettings is the caller's DIB_ variables, fit for a manifest.
func (b *build) initialSettings() environ.Env {
	settings := environ.Env{}
	for name, value := range environ.Parse(b.Options.Env) {
		if !strings.HasPrefix(name, "DIB_") {
			continue
		}
		settings[name] = b.report.secrets.Apply(value)
		if secret.IsName(name) && value != "" {
			settings[name] = secret.Hidden
		}
	}
	return settings
}

func (p *plan) bootLabel() string {
	if boot := p.layout.Holding("/boot"); boot != p.layout.Root() {
		return boot.Label
	}
	return ""
}
