package builder

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/internal/host/arch"
	"github.com/ingot/ingot/internal/store/stepstore"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// applyDefaults fills in the variables that every hook can rely on, and reads
// the builder's own settings from them.
func (p *plan) applyDefaults() {
	env := p.env
	imageCache := stepstore.DefaultImageCache(env["HOME"])
	for name, value := range (environ.Env{
		"ARCH":            runtime.GOARCH,
		"IMAGE_NAME":      "image",
		"IMAGE_TYPE":      "qcow2",
		"FS_TYPE":         "ext4",
		"DIB_CHECKSUM":    "0",
		"DIB_NO_TMPFS":    "0",
		"DIB_MIN_TMPFS":   "2",
		"DIB_OFFLINE":     "",
		"DIB_IMAGE_CACHE": imageCache,
		"DIB_LOCKFILES":   filepath.Join(filepath.Dir(imageCache), "dib", "lockfiles"),
	}) {
		env.SetDefault(name, value)
	}
	// Hooks change directory.
	if absolute, err := filepath.Abs(env["DIB_IMAGE_CACHE"]); err == nil {
		env["DIB_IMAGE_CACHE"] = absolute
	}
	if p.options.Ramdisk {
		env.SetDefault("RAMDISK_ELEMENT", "ramdisk")
	}
	if len(p.types) == 1 {
		env["IMAGE_NAME"] = strings.TrimSuffix(env["IMAGE_NAME"], "."+p.types[0])
	}

	p.arch = arch.Of(env["ARCH"]).Debian
	p.workParent, _ = filepath.Abs(cmp.Or(env["TMPDIR"], env["TMP_DIR"], "/tmp"))
	p.minTmpfs = p.amount("DIB_MIN_TMPFS", "--min-tmpfs", "GiB", gibibyte)
	p.time = time.Now()
	if env["SOURCE_DATE_EPOCH"] != "" {
		p.time, p.clampTimes = time.Unix(p.amount("SOURCE_DATE_EPOCH", "", "seconds since 1970", 1), 0), true
	}
}

// amount reads a variable that holds a number of units; unset, it is 0.
func (p *plan) amount(variable, flag, unit string, unitSize int64) int64 {
	text := strings.TrimSpace(p.env[variable])
	if text == "" {
		return 0
	}
	number, err := strconv.ParseFloat(text, 64)
	if value := number * float64(unitSize); err == nil && value >= 0 && value < math.MaxInt64/2 {
		return int64(value)
	}
	if flag != "" {
		variable = flag + " (" + variable + ")"
	}
	p.problem(fmt.Errorf("%s is %q; give a plain number of %s", variable, text, unit))
	return 0
}

// enabled reports whether a switch variable is set to anything but 0.
func (p *plan) enabled(variable string) bool {
	return p.env[variable] != "" && p.env[variable] != "0"
}
