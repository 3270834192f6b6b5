// Command disk-image-create builds an image from elements. Through links it is
// also ramdisk-image-create, diskimage-builder, element-info and dib-lint.
package main

import (
	"os"

	"github.com/ingot/ingot/cmd/internal/dibcli"
)

func main() {
	os.Exit(dibcli.Main(os.Args))
}
