package export

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/ingot/ingot/formats/disk"
	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/host/hosttool"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// writeDisks writes the outputs that hold a disk.
func (e *exporter) writeDisks(ctx context.Context) (err error) {
	if e.diskSize, err = e.Layout.Size(e.Plan.Disk.Sizing, e.Image.Tree); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(e.Scratch, "scratch")
	if err != nil {
		return err
	}
	request := disk.Request{
		Size: e.diskSize, Layout: e.Layout, Tree: e.Image.Tree, ScratchDir: scratch,
		Time: e.Plan.Time, Clamp: e.Plan.Reproducible, BIOS: e.Image.BIOS,
	}
	var memory output.Memory
	if !e.Plan.Cache.Off {
		memory = output.Memory{Dir: stepstore.In(e.Plan.Cache.Dir).ClusterDir(), Key: e.diskKey()}
	}
	return e.Report.Step("write images", "", func() error {
		recalled, err := e.outputs.AssembleDisk(ctx, request, memory, e.Report)
		if recalled {
			e.Report.Verdict(buildrecord.Verdict{Cached: true})
		}
		return err
	})
}

// diskKey covers all that the disk images are made from.
func (e *exporter) diskKey() string {
	programs := []string{"/proc/self/exe"}
	for _, tool := range append(disk.Tools(e.Layout), "qemu-img") {
		path, _ := hosttool.Find(tool)
		programs = append(programs, path)
	}
	var writers string
	for _, path := range programs {
		if info, err := os.Stat(path); err == nil {
			writers += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	var boot disk.BIOSBoot
	if e.Image.BIOS != nil {
		boot = *e.Image.BIOS
	}
	var epoch int64 = -1
	if e.Plan.Reproducible {
		epoch = e.Plan.Time.Unix()
	}
	wanted := e.Plan.Outputs
	settings := []any{e.TreeDigest, e.Inputs.BaseDigest, writers, e.IDSeed, e.Plan.Disk.Settings(), e.diskSize, boot, wanted.Types, wanted.Uncompressed, wanted.QemuImgOptions, epoch}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", settings)))
}
