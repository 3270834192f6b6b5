package assemble

import (
	"context"
	"slices"

	"github.com/ingot/ingot/formats/internal/filesystem/btrfs"
	"github.com/ingot/ingot/formats/internal/filesystem/ext"
	"github.com/ingot/ingot/formats/internal/filesystem/fat"
	"github.com/ingot/ingot/formats/internal/filesystem/mkfs"
	"github.com/ingot/ingot/formats/internal/filesystem/swap"
	"github.com/ingot/ingot/formats/internal/filesystem/xfs"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/internal/host/hosttool"
)

// writer makes one type of filesystem.
type writer struct {
	write func(context.Context, *mkfs.Job) error
	tools []string
}

// writers has a row for each type that package layout can size.
var writers = map[layout.Type]writer{
	layout.Ext2:  {ext.Write, e2fsprogs},
	layout.Ext3:  {ext.Write, e2fsprogs},
	layout.Ext4:  {ext.Write, e2fsprogs},
	layout.VFAT:  {fat.Write, nil},
	layout.Swap:  {swap.Write, nil},
	layout.XFS:   {xfs.Write, nil},
	layout.Btrfs: {btrfs.Write, nil},
}

var e2fsprogs = []string{"mke2fs", "debugfs"}

// CheckTools says what the host lacks to write a layout, and how to install it.
func CheckTools(l *layout.Layout) error {
	for _, tool := range Tools(l) {
		if err := hosttool.Require(tool, "e2fsprogs", "making ext filesystems"); err != nil {
			return err
		}
	}
	return nil
}

// Tools lists the programs that may run for a layout.
func Tools(l *layout.Layout) []string {
	var tools []string
	for _, fs := range l.Filesystems {
		for _, tool := range writers[fs.Type].tools {
			if !slices.Contains(tools, tool) {
				tools = append(tools, tool)
			}
		}
	}
	return tools
}
