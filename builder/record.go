package builder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/sbom"
	"github.com/ingot/ingot/internal/version"
)

// account is what the build has learned for NAME.d so far.
type account struct {
	buildrecord.Record
	fileList []byte
}

func (p *plan) recordDir() string { return p.env["IMAGE_NAME"] + buildrecord.DirSuffix }

// planRecord finds an obstacle that would otherwise show only at the very end.
func (p *plan) planRecord() {
	switch info, err := os.Stat(p.recordDir()); {
	case err != nil:
	case !info.IsDir():
		p.problem(fmt.Errorf("%s is in the way of the folder for the build's record; move it, or choose another name with -o", p.recordDir()))
	default:
		p.checkWritable(p.recordDir(), "the build's record", "-o")
	}
}

func (r *reporter) timeStep(name, element string, elapsed time.Duration) {
	r.steps = append(r.steps, buildrecord.Step{Name: r.secrets.Apply(name), Element: element, Seconds: elapsed.Round(time.Millisecond).Seconds()})
}

// attachRecord has the files of NAME.d appear together with the outputs.
func (b *build) attachRecord() error {
	r := &b.account.Record
	r.Format, r.Builder, r.Started = buildrecord.Format, version.String(), b.started.UTC().Truncate(time.Second)
	r.Inputs, r.Steps = b.recordedInputs(), b.report.steps
	for _, element := range b.members() {
		r.Elements = append(r.Elements, buildrecord.Element{Name: element.Name, Dir: b.report.secrets.Apply(element.Dir)})
	}
	var err error
	if r.Outputs, err = b.recordedOutputs(); err != nil {
		return err
	}
	text, err := r.Encode()
	if err != nil {
		return err
	}
	bill, err := sbom.Encode(r, filepath.Base(b.env["IMAGE_NAME"]), b.time)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.recordDir(), 0o777); err != nil {
		return err
	}
	attach := func(name string, content []byte) error { return b.outputs.Attach(b.recordDir()+"/"+name, content) }
	// The record goes last, since it vouches for the others.
	return errors.Join(attach(buildrecord.FilesName, b.account.fileList), attach(buildrecord.SBOMName, bill), attach(buildrecord.RecordName, text))
}

func (b *build) recordedInputs() buildrecord.Inputs {
	inputs := buildrecord.Inputs{Arguments: []string{}, Variables: b.initialSettings(), BaseDigest: baseDigest()}
	for _, argument := range b.Options.Args {
		inputs.Arguments = append(inputs.Arguments, b.report.secrets.Apply(argument))
	}
	given := environ.Parse(b.Options.Env)
	for _, name := range []string{
		"SOURCE_DATE_EPOCH", "ELEMENTS_PATH", "IMAGE_ELEMENT", "ARCH", "SKIP_BASE", "RAMDISK_ELEMENT",
		"FS_TYPE", "ROOT_LABEL", "MKFS_OPTS", "MAX_ONLINE_RESIZE", "QEMU_IMG_OPTIONS",
	} {
		if given[name] != "" {
			inputs.Variables[name] = b.report.secrets.Apply(given[name])
		}
	}
	return inputs
}

// hookOutputs are the files that the baremetal and ramdisk elements write.
var hookOutputs = []struct{ suffix, kind string }{
	{".vmlinuz", "kernel"}, {".initrd", "ramdisk"}, {".kernel", "kernel"}, {".initramfs", "ramdisk"},
}

func (b *build) recordedOutputs() ([]buildrecord.Output, error) {
	files := b.outputs.Written()
	for _, o := range hookOutputs {
		name := b.env["IMAGE_NAME"] + o.suffix
		// File times come from a coarser clock.
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Ctim.Sec < b.started.Unix()-1 {
			continue
		}
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		files = append(files, output.File{Name: name, Type: o.kind, Content: file})
	}
	digests, err := output.Digests(files)
	outputs := []buildrecord.Output{}
	for i, digest := range digests {
		outputs = append(outputs, buildrecord.Output{File: filepath.Base(files[i].Name), Type: files[i].Type, Size: digest.Size, SHA256: digest.SHA256})
	}
	return outputs, err
}
