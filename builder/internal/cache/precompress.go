package cache

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
)

// mostWaitingSteps is far more than a build has. Any beyond it would be left out.
const mostWaitingSteps = 1024

// precompressor compresses the files of steps that are new to the store, while later
// hooks or downloads leave a core idle. It reads them from the store, where hooks
// cannot change them.
type precompressor struct {
	outputs output.Options
	dir     string

	// These are set while it runs.
	steps  chan storedFiles
	cancel context.CancelFunc
	done   sync.WaitGroup
}

type storedFiles struct {
	pack     string
	contents []snapshot.Content
}

func (p *precompressor) start() {
	ctx, cancel := context.WithCancel(context.Background())
	p.steps, p.cancel = make(chan storedFiles, mostWaitingSteps), cancel
	p.done.Go(func() {
		// After a failure, the disk writer does the work and reports what it meets.
		_ = output.Precompress(ctx, p.outputs, output.Memory{Dir: p.dir}, p.files)
	})
}

// add takes what packages installed. Files elsewhere, such as an initramfs or
// a package index, are often replaced before the image is finished.
func (p *precompressor) add(file stepstore.File, diff *snapshot.Diff) {
	step := storedFiles{pack: file.Path}
	for _, node := range diff.Changed {
		installed := strings.HasPrefix(node.Path, "/usr/") || strings.HasPrefix(node.Path, "/opt/")
		if installed && node.LinkTo == "" && !node.Content.Sparse && node.Content.Size >= output.LeastPrecompressed {
			step.contents = append(step.contents, node.Content)
		}
	}
	if len(step.contents) == 0 {
		return
	}
	if p.steps == nil {
		p.start()
	}
	select {
	case p.steps <- step:
	default:
	}
}

func (p *precompressor) files(yield func(output.Content) bool) {
	for step := range p.steps {
		if !step.each(yield) {
			return
		}
	}
}

func (s storedFiles) each(yield func(output.Content) bool) bool {
	pack, err := os.Open(s.pack)
	if err != nil {
		return true // pruned meanwhile
	}
	defer pack.Close()
	for _, c := range s.contents {
		// Another build may have put its own result under the name, with files at
		// other offsets. Wrong bytes would be remembered under the right hash.
		if !c.IsIn(pack) {
			return true
		}
		if !yield(output.Content{Bytes: io.NewSectionReader(pack, c.Offset, c.Size), SHA256: c.Hash}) {
			return false
		}
	}
	return true
}

// stop keeps what is done so far.
func (p *precompressor) stop() {
	if p.steps != nil {
		p.cancel()
		close(p.steps)
		p.done.Wait()
		p.steps = nil
	}
}
