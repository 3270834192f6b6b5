package site

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var binDir string

// Main is the TestMain of a package that uses sites.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "ingot-test-bin"); err != nil {
		panic(err)
	}
	status := m.Run()
	os.RemoveAll(binDir)
	os.Exit(status)
}

// refresh brings the checkout's one compiled product ($1) up to date, which
// links nothing unless Go finds a source changed. A suite runs its own copy
// ($2), so that an edit and a second run cannot swap binaries under it.
const refresh = `find "$1" -type l -delete && make build BIN="$1" && cp -a "$1/." "$2"`

var buildBinaries = sync.OnceValue(func() error {
	if binDir == "" {
		return errors.New("TestMain must call site.Main")
	}
	product := filepath.Join(Checkout(), ".tools/product")
	if err := os.MkdirAll(product, 0o755); err != nil {
		return err
	}
	cmd := exec.Command("flock", "--close", product, "sh", "-c", refresh, "sh", product, binDir)
	cmd.Dir = Checkout()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("make build: %w\n%s", err, output)
	}
	return os.Chmod(binDir, 0o755)
})
