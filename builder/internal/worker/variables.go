package worker

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/hooks/shelllib"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/elementfile/elementvars"
)

// exportVariables adds the variables and functions that all hooks see.
func (b *build) exportVariables() error {
	var folders []elementvars.Element
	for _, element := range b.plan.Set.Elements {
		folders = append(folders, elementvars.Element{Name: element.Name, Dir: element.Dir})
	}
	described, err := elementvars.Describe(folders, workdir.Library)
	if err != nil {
		return err
	}
	b.env = b.env.With(environ.Env{
		"LC_ALL": "C",
		"PATH":   hostPath(b.env["PATH"]),
		"_LIB":   workdir.ShellLib,

		"TMP_BUILD_DIR":  workdir.Build,
		"TMP_IMAGE_DIR":  workdir.Scratch,
		"TMP_HOOKS_PATH": workdir.Hooks,
		"TMP_MOUNT_PATH": workdir.Root,

		"ELEMENTS_PATH":      strings.Join(append(slices.Clone(b.plan.ElementDirs), workdir.Library), ":"),
		"IMAGE_ELEMENT":      described.Names,
		"IMAGE_ELEMENT_YAML": described.YAML,

		"DIB_ROOT_LABEL":  b.layout.Root().Label,
		"DIB_ROOT_FSTYPE": string(b.layout.Root().Type),
		"DIB_BOOT_LABEL":  bootLabel(b.layout),
		"DIB_MOUNTPOINTS": strings.Join(b.layout.MountPoints(), "|"),

		"INGOT_ARCH":        b.plan.Arch,
		"INGOT_STORAGE":     storageKinds(b.layout),
		"INGOT_ROOT_GROUP":  rootGroup(b.layout),
		"INGOT_PROGRESS":    "1",
		"INGOT_ATTACHMENTS": workdir.Attachments,
		// Its device nodes would be placeholders; the kernel supplies its own.
		"DRACUT_NO_MKNOD": "1",
	})
	b.describeCall()
	b.env.SetDefault("USER", b.caller.Name)
	b.env.SetDefault("HOME", b.caller.Home)
	python, _ := exec.LookPath("python3")
	b.env.SetDefault("DIB_PYTHON_EXEC", python)
	b.env.SetFunction("die", shelllib.Die)
	b.env.SetFunction("get_image_element_array", described.ArrayFunction)
	return nil
}

// describeCall tells hooks how the build was asked for, less the secrets known so far.
func (b *build) describeCall() {
	args, settings := strings.Join(b.plan.Call.Args, " "), b.initialSettings()
	if b.plan.Reproducible {
		args, settings = b.plan.Call.ContentArgs, b.steadySettings()
	}
	b.env["DIB_ARGS"], b.env["DIB_ENV"] = b.report.Secrets.Apply(args), settings.Declare()
}

// hostPath puts the shims first and adds the system folders that an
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
	for name, value := range b.plan.Call.Env {
		if !strings.HasPrefix(name, "DIB_") {
			continue
		}
		settings[name] = b.report.Secrets.Variable(name, value)
	}
	return settings
}

func bootLabel(l *layout.Layout) string {
	if boot := l.Holding("/boot"); boot != l.Root() {
		return boot.Label
	}
	return ""
}

// storageKinds lists what the image's tools and initramfs must know to use the disk.
func storageKinds(l *layout.Layout) string {
	var kinds []string
	for _, filesystem := range l.Filesystems {
		kinds = append(kinds, string(filesystem.Type))
	}
	for _, group := range l.VolumeGroups {
		kinds = append(kinds, "lvm")
		for _, volume := range group.Volumes {
			kinds = append(kinds, string(volume.Type))
		}
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), " ")
}

func rootGroup(l *layout.Layout) string {
	if group, _ := l.VolumeOf(l.Root()); group != nil {
		return group.Name
	}
	return ""
}
