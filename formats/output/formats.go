package output

import (
	"context"
	"io"
	"os"

	"github.com/ingot/ingot/formats/internal/extent"
	"github.com/ingot/ingot/formats/tree"
	"github.com/ingot/ingot/internal/store/clusterstore"
)

const defaultType = "qcow2"

var formats = []format{
	{name: "qcow2", extension: "qcow2", source: fromDisk, final: true, plan: planQcow2},
	{name: "raw", extension: "raw", source: fromDisk, final: true, plan: planRaw},
	{name: "vhd", extension: "vhd", source: fromDisk, final: true, plan: planVHD},
	{name: "tar", extension: "tar", source: fromTree, plan: planTar},
	{name: "tgz", extension: "tgz", source: fromTree, final: true, plan: planTgz},
	{name: "squashfs", extension: "squash", source: fromTree, plan: planSquashfs},
	{name: "docker", extension: "docker", source: fromTree, plan: planDocker},
	{name: "oci", extension: "oci", source: fromTree, plan: planOCI},
	{name: "containerdisk", extension: "containerdisk", source: fromDisk, final: true, plan: planContainerDisk},
	{name: "vmdk", extension: "vmdk", source: fromDisk, final: true, plan: planQemuImg},
	{name: "vdi", extension: "vdi", source: fromDisk, final: true, plan: planQemuImg},
	{name: "vpc", extension: "vpc", source: fromDisk, final: true, plan: planQemuImg},
	{name: "vhdx", extension: "vhdx", source: fromDisk, final: true, plan: planQemuImg},
	{name: "qed", extension: "qed", source: fromDisk, final: true, plan: planQemuImg},
	{name: "qcow", extension: "qcow", source: fromDisk, final: true, plan: planQemuImg},
	{name: "parallels", extension: "parallels", source: fromDisk, final: true, plan: planQemuImg},
}

// Types returns the names of all formats.
func Types() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

type source int

const (
	fromDisk source = iota
	fromTree
)

type format struct {
	name, extension string
	source          source
	final           bool // dropped by NoFinalImage
	plan            func(*request) (writer, error)
}

// request is what a format is planned from.
type request struct {
	Options
	format string
	qemu   *qemuOptions
}

// input is what a format is written from.
type input struct {
	tree *tree.Tree
	// disk is nil while an image is only to be recalled.
	disk       *extent.Disk
	scratchDir string
	log        func(line string)
	progress   func(done, total int64)

	// store may be nil. A writer that uses it sets identity to a key for the
	// bytes that it wrote.
	store    *clusterstore.Store
	key      string
	identity *clusterstore.Key
}

// writer is a planned format. One of its functions is set.
type writer struct {
	// stream writes a file from front to back, so it is hashed on the way.
	stream func(context.Context, io.Writer, input) error
	// fill writes a file in any order.
	fill func(context.Context, *os.File, input) error
	// send delivers to destination, where the image shows after finish.
	send        func(context.Context, input) (finish func() error, err error)
	destination string
	// remembers is set if fill has a use for the input's store.
	remembers bool
}
