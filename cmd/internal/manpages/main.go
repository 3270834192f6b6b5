// The tag keeps this out of go install ./cmd/...
//go:build packaging

// Command manpages writes the man pages and shell completions of the builder's
// commands, from their own flags, below a folder such as /usr/share.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/dibcli"
	"github.com/ingot/ingot/cmd/internal/ingotcli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manpages SHARE-DIR")
		os.Exit(2)
	}
	for _, app := range append(dibcli.Describe(), ingotcli.Describe()) {
		if err := writeAll(os.Args[1], app); err != nil {
			fmt.Fprintf(os.Stderr, "manuals of %s: %v\n", app.Name, err)
			os.Exit(1)
		}
	}
}

func writeAll(share string, app *cli.App) error {
	page, pageErr := app.ToManWithSection(1)
	fish, fishErr := app.ToFishCompletion()
	err := errors.Join(pageErr, fishErr)
	for name, text := range map[string]string{
		"man/man1/" + app.Name + ".1":                     page,
		"fish/vendor_completions.d/" + app.Name + ".fish": fish,
		"bash-completion/completions/" + app.Name:         bashCompletion(app),
		"zsh/site-functions/_" + app.Name:                 zshCompletion(app),
	} {
		path := filepath.Join(share, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return err
}
