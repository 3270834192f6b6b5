package plan

import (
	"fmt"
	"os"
	"strings"

	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/text/textfile"
)

func (p *planner) planOutputs() {
	r := p.request
	types := textfile.Items(r.Types...)
	if len(types) == 0 {
		types = []string{"qcow2"}
	}
	p.Name = p.setting(r.Name, "IMAGE_NAME", "image")
	if len(types) == 1 {
		p.Name = strings.TrimSuffix(p.Name, "."+types[0])
	}
	p.Env["IMAGE_NAME"] = p.Name
	p.Env.SetDefault("IMAGE_TYPE", "qcow2")
	p.Outputs = output.Options{
		Name:           p.Name,
		WorkDir:        workdir.Scratch,
		Types:          types,
		Uncompressed:   r.Uncompressed,
		QemuImgOptions: p.setting(r.QemuImgOptions, "QEMU_IMG_OPTIONS", ""),
		Checksum:       p.setting(switchText(r.Checksum), "DIB_CHECKSUM", "0"),
		DockerTarget:   p.setting(r.DockerTarget, "DOCKER_TARGET", ""),
		Overwrite:      p.enabled(false, "OVERWRITE_OLD_IMAGE"),
		NoFinalImage:   r.Ramdisk || p.Has("no-final-image"),
		Arch:           p.Arch,
		Time:           p.Time,
	}
	outputs, err := output.Plan(p.Outputs)
	p.problem(err)
	p.Disk.Needed = err == nil && outputs.NeedsDisk()
	p.checkRecordDir()
}

// checkRecordDir finds an obstacle that would otherwise show only at the very end.
func (p *planner) checkRecordDir() {
	switch info, err := os.Stat(p.RecordDir()); {
	case err != nil:
	case !info.IsDir():
		p.problem(fmt.Errorf("%s is in the way of the folder for the build's record; move it, or choose another name with -o", p.RecordDir()))
	default:
		p.checkWritable(p.RecordDir(), "the build's record", "-o")
	}
}
