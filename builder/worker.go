package builder

import (
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/hooks/ingottool"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/chroot"
)

// Names under which a build runs the program again.
const (
	workerName = "ingot-worker"
	toolName   = "ingot-tool"
	pigzName   = "pigz"
)

// The worker's descriptors, in the order runWorker passes them.
const (
	parentFD = 3
	lockFD   = 4
)

func init() {
	switch filepath.Base(os.Args[0]) {
	case workerName:
		os.Exit(workerMain())
	case toolName:
		os.Exit(ingottool.Main(os.Args[1:]))
	case pigzName:
		os.Exit(ingottool.Pigz(os.Args[1:]))
	case workdir.RemoverName:
		os.Exit(workdir.RemoveAsSandboxRoot(os.Args[1:]))
	case workdir.HandOverName:
		os.Exit(workdir.HandOverAsSandboxRoot(os.Args[1:]))
	}
}

// job is the parent's one message to the worker.
type job struct {
	Options Options
	Caller  chroot.Caller
	WorkDir string
}

func workerMain() int {
	// The lists of a large tree are most of the heap, which would else be twice their size.
	debug.SetGCPercent(40)
	syscall.CloseOnExec(parentFD)
	syscall.CloseOnExec(lockFD)
	parent := os.NewFile(parentFD, "parent")
	var j job
	if err := gob.NewDecoder(parent).Decode(&j); err != nil {
		fmt.Fprintln(os.Stderr, "read the job:", err)
		return 1
	}
	adoptEnvironment(j.Options.Env)
	report := &reporter{encoder: gob.NewEncoder(parent)}
	report.secrets.Learn(j.Options.Env)
	b := &build{job: j, report: report}
	result, err := b.run()
	report.finish(result, err, b.advice(err))
	return 0
}

// adoptEnvironment gives the worker's own downloads the build's proxy and
// certificates, which need not be those of the program that called Build.
func adoptEnvironment(entries []string) {
	for name, value := range environ.Parse(entries) {
		_ = os.Setenv(name, value)
	}
}
