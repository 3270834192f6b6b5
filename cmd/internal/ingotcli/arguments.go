package ingotcli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/cmd/internal/getopt"
)

// completionRequest is the last argument when a shell asks for completions.
const completionRequest = "--generate-bash-completion"

// optionsFirst lets options stand anywhere after their subcommand's name,
// since urfave/cli takes all that follows the first other word for words.
func optionsFirst(app *cli.App, args []string) ([]string, error) {
	if len(args) == 0 || args[len(args)-1] == completionRequest {
		return args, nil
	}
	command := app.Command(args[0])
	if command == nil {
		return args, nil
	}
	rest, err := reorder(app.Name+" "+command.Name, command, args[1:])
	return append([]string{args[0]}, rest...), err
}

func reorder(fullName string, command *cli.Command, args []string) ([]string, error) {
	if command.SkipFlagParsing {
		return args, nil
	}
	flags := append(slices.Clone(command.Flags), cli.HelpFlag)
	for i, arg := range args {
		subcommand := command.Command(arg)
		if subcommand == nil {
			continue
		}
		// It names a subcommand only if it is the first word, and no option's value.
		if before, err := getopt.OptionsFirst(fullName, flags, args[:i]); err == nil && slices.Index(before, "--") == len(before)-1 {
			rest, err := reorder(fullName+" "+subcommand.Name, subcommand, args[i+1:])
			return slices.Concat(before, []string{arg}, rest), err
		}
	}
	ordered, err := getopt.OptionsFirst(fullName, flags, args)
	if err != nil {
		return nil, misuse(fullName, err)
	}
	// With words after it, the library would look for help on the first of them.
	if slices.ContainsFunc(ordered[:slices.Index(ordered, "--")], isHelp) {
		return []string{"--help"}, nil
	}
	return ordered, nil
}

func isHelp(option string) bool { return option == "--help" || option == "-h" }
