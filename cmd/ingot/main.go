// Command ingot holds the tools around an image build.
package main

import (
	"os"

	"github.com/ingot/ingot/cmd/internal/ingotcli"
)

func main() {
	os.Exit(ingotcli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
