//go:build packaging

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// takeElements are the commands whose words are elements.
var takeElements = []string{"disk-image-create", "ramdisk-image-create", "element-info", "dib-lint", "plan", "lint", "test"}

const listElements = `$(ingot elements 2>/dev/null | cut -d' ' -f1)`

// chooseWords returns code for bash and zsh that sets $options and $choices from $first.
func chooseWords(app *cli.App) string {
	var code strings.Builder
	code.WriteString("    case $first in\n")
	branch := func(pattern, name string, flags []cli.Flag, commands []*cli.Command) {
		options, choices := []string{"--help"}, []string{}
		for _, flag := range flags {
			for _, name := range flag.Names() {
				options = append(options, "--"[:min(len(name), 2)]+name)
			}
		}
		for _, command := range commands {
			choices = append(choices, command.Name)
		}
		if slices.Contains(takeElements, name) {
			choices = append(choices, listElements)
		}
		fmt.Fprintf(&code, "        %s) options=\"%s\" choices=\"%s\" ;;\n", pattern, strings.Join(options, " "), strings.Join(choices, " "))
	}
	for _, command := range app.Commands {
		branch(command.Name, command.Name, command.Flags, command.Subcommands)
	}
	branch("*", app.Name, app.Flags, app.Commands)
	return code.String() + "    esac\n"
}

func bashCompletion(app *cli.App) string {
	return fmt.Sprintf(`%[1]s() {
    local first='' options choices
    ((COMP_CWORD == 1)) || first=${COMP_WORDS[1]}
%[2]s    [[ $2 != -* ]] || choices=$options
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
}
complete -o default -F %[1]s %[3]s
`, "_"+strings.ReplaceAll(app.Name, "-", "_"), chooseWords(app), app.Name)
}

func zshCompletion(app *cli.App) string {
	// zsh keeps the name options for itself.
	return fmt.Sprintf(`#compdef %s
local first='' flags choices
((CURRENT == 2)) || first=$words[2]
%s[[ $PREFIX != -* ]] || choices=$flags
compadd -- ${=choices} || _files
`, app.Name, strings.ReplaceAll(chooseWords(app), ") options=", ") flags="))
}
