package export

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/sbom"
	"github.com/ingot/ingot/internal/version"
)

// attachRecord has the files of NAME.d appear together with the outputs.
func (e *exporter) attachRecord(fileList []byte) error {
	r := &buildrecord.Record{
		Format: buildrecord.Format, Builder: version.String(), Started: e.Started.UTC().Truncate(time.Second),
		Inputs: e.Inputs, Steps: e.Report.Steps(), Packages: e.Image.Packages.List, Extras: e.Image.Extras,
		Image: buildrecord.Image{
			Architecture: e.Plan.Arch, Distribution: e.Image.Distribution, PackageManager: e.Image.Packages.Manager,
			Firmware: e.Image.Firmware, MinDiskBytes: e.diskSize,
		},
	}
	for _, element := range e.Plan.Set.Elements {
		r.Elements = append(r.Elements, buildrecord.Element{Name: element.Name, Dir: e.Report.Secrets.Apply(element.Dir)})
	}
	var err error
	if r.Outputs, err = e.recordedOutputs(); err != nil {
		return err
	}
	text, err := r.Encode()
	if err != nil {
		return err
	}
	bill, err := sbom.Encode(r, filepath.Base(e.Plan.Name), e.Plan.Time)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(e.Plan.RecordDir(), 0o777); err != nil {
		return err
	}
	attach := func(name string, content []byte) error { return e.outputs.Attach(e.Plan.RecordDir()+"/"+name, content) }
	// The record goes last, since it vouches for the others.
	return errors.Join(attach(buildrecord.FilesName, fileList), attach(buildrecord.SBOMName, bill), attach(buildrecord.RecordName, text))
}

// hookOutputs are the files that the baremetal and ramdisk elements write.
var hookOutputs = []struct{ suffix, kind string }{
	{".vmlinuz", "kernel"}, {".initrd", "ramdisk"}, {".kernel", "kernel"}, {".initramfs", "ramdisk"},
}

func (e *exporter) recordedOutputs() ([]buildrecord.Output, error) {
	files := e.outputs.Written()
	for _, o := range hookOutputs {
		name := e.Plan.Name + o.suffix
		// File times come from a coarser clock.
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Ctim.Sec < e.Started.Unix()-1 {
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

// elementsOfFiles returns a function that names the element that wrote a path.
func (e *exporter) elementsOfFiles() func(path string) string {
	elementOf := map[string]string{}
	for _, step := range e.Report.Steps() {
		elementOf[step.Name] = step.Element
	}
	return func(path string) string { return elementOf[e.Authors[path]] }
}
