// Package export writes a finished image as the files that were asked for, and
// the record beside them. They all appear together, or not at all.
package export

import (
	"context"
	"sync"
	"time"

	"github.com/ingot/ingot/builder/internal/finish"
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/report"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/buildrecord/inventory"
)

// Request is an image, and what is to become of it.
type Request struct {
	Plan  *plan.Plan
	Image *finish.Image
	// Layout is the plan's, with the ids that follow from IDSeed.
	Layout *layout.Layout
	IDSeed [32]byte
	// Scratch is a folder for temporary files.
	Scratch string
	// Attachments holds files for the host, each below its path there.
	Attachments string
	// Started and Inputs are for the record.
	Started time.Time
	Inputs  buildrecord.Inputs
	// TreeDigest stands for the image's files, but for the times that came from
	// the clock. Only a build with the cache needs it.
	TreeDigest string
	// Release, which may be nil, is called once the image's directory is used up.
	Release func()
	// Authors maps paths to the steps that wrote them. Only the cache knows them.
	Authors map[string]string
	Report  *report.Reporter
}

type exporter struct {
	Request
	outputs  *output.Set
	diskSize int64
}

// Write returns the names of the image files.
func Write(ctx context.Context, request Request) (files []string, err error) {
	e := &exporter{Request: request}
	if e.outputs, err = output.Plan(e.Plan.Outputs); err != nil {
		return nil, err
	}
	defer e.outputs.Discard()
	if err := e.writeAll(ctx); err != nil {
		return nil, err
	}
	return e.outputs.Publish()
}

func (e *exporter) writeAll(ctx context.Context) error {
	files, err := inventory.ListTree(e.Image.Tree, e.elementsOfFiles())
	if err != nil {
		return err
	}
	fileList := sync.OnceValues(func() ([]byte, error) { return buildrecord.EncodeFiles(files) })
	// It is encoded beside the outputs.
	go func() { _, _ = fileList() }()
	if e.outputs.NeedsTree() {
		err := e.Report.Step("write archives", "", func() error { return e.outputs.WriteTree(ctx, e.Image.Tree, e.Report) })
		if err != nil {
			return err
		}
	}
	if e.outputs.NeedsDisk() {
		if err := e.writeDisks(ctx); err != nil {
			return err
		}
	}
	if e.Release != nil {
		e.Release()
	}
	if err := e.attachHookFiles(); err != nil {
		return err
	}
	if err := e.attachLock(); err != nil {
		return err
	}
	encoded, err := fileList()
	if err != nil {
		return err
	}
	return e.attachRecord(encoded)
}
