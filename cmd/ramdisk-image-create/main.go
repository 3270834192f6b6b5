// Command ramdisk-image-create is for go install, which makes no links. Every other
// installation has a link to disk-image-create under this name.
package main

import (
	"os"

	"github.com/ingot/ingot/cmd/internal/dibcli"
)

func main() { os.Exit(dibcli.Main(os.Args)) }
