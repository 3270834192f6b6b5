package builder

import (
	"os"
	"path/filepath"

	"github.com/ingot/ingot/builder/internal/hooks/ingottool"
	"github.com/ingot/ingot/builder/internal/workdir"
	"github.com/ingot/ingot/builder/internal/worker"
)

// A build runs the program again under each of these names.
func init() {
	switch filepath.Base(os.Args[0]) {
	case worker.Name:
		os.Exit(worker.Main())
	case worker.ToolName:
		os.Exit(ingottool.Main(os.Args[1:]))
	case "pigz":
		os.Exit(ingottool.Pigz(os.Args[1:]))
	case workdir.RemoverName:
		os.Exit(workdir.RemoveAsSandboxRoot(os.Args[1:]))
	case workdir.HandOverName:
		os.Exit(workdir.HandOverAsSandboxRoot(os.Args[1:]))
	}
}
