// Package getopt gives urfave/cli the command lines that GNU programs accept.
package getopt

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ingot/ingot/internal/text/suggest"
)

// OptionsFirst reads args by the rules of GNU getopt and spells them as
// urfave/cli needs them: every option whole and alone, then "--", then the
// other words. command is the full name, such as "ingot cache list".
func OptionsFirst(command string, flags []cli.Flag, args []string) ([]string, error) {
	s := &scanner{command: command, takesValue: map[string]bool{}, rest: args}
	for _, flag := range flags {
		for _, name := range flag.Names() {
			s.takesValue[name] = flag.(cli.DocGenerationFlag).TakesValue()
			if len(name) > 1 {
				s.longNames = append(s.longNames, name)
			}
		}
	}
	words := []string{"--"}
	for len(s.rest) > 0 {
		var err error
		switch arg := s.next(); {
		case arg == "--":
			words, s.rest = append(words, s.rest...), nil
		case strings.HasPrefix(arg, "--"):
			err = s.long(arg[2:])
		case len(arg) > 1 && arg[0] == '-':
			err = s.cluster(arg[1:])
		default:
			words = append(words, arg)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(s.options, words...), nil
}

type scanner struct {
	command       string
	takesValue    map[string]bool
	longNames     []string
	rest, options []string
}

func (s *scanner) next() string {
	arg := s.rest[0]
	s.rest = s.rest[1:]
	return arg
}

func (s *scanner) long(arg string) error {
	prefix, value, hasValue := strings.Cut(arg, "=")
	var matches []string
	for _, name := range s.longNames {
		if name == prefix {
			matches = []string{name}
			break
		}
		if strings.HasPrefix(name, prefix) {
			matches = append(matches, name)
		}
	}
	switch matches = oldest(s.command, matches); {
	case len(matches) > 1:
		return fmt.Errorf("option --%s could mean --%s", prefix, strings.Join(matches, " or --"))
	case len(matches) == 0:
		if near := suggest.Near(prefix, s.longNames); len(near) > 0 {
			return fmt.Errorf("unknown option --%s (did you mean --%s?)", prefix, near[0])
		}
		return fmt.Errorf("unknown option --%s", prefix)
	case hasValue && !s.takesValue[matches[0]]:
		return fmt.Errorf("option --%s takes no value", matches[0])
	}
	return s.add("--"+matches[0], value, hasValue)
}

func (s *scanner) cluster(letters string) error {
	for i, letter := range letters {
		takesValue, known := s.takesValue[string(letter)]
		if !known {
			return fmt.Errorf("unknown option -%c", letter)
		}
		attached := letters[i+1:]
		if err := s.add("-"+string(letter), attached, attached != ""); err != nil || takesValue {
			return err
		}
	}
	return nil
}

// add appends an option, taking its value from the next argument if need be.
func (s *scanner) add(option, value string, hasValue bool) error {
	if !s.takesValue[strings.TrimLeft(option, "-")] {
		s.options = append(s.options, option)
		return nil
	}
	if !hasValue {
		if len(s.rest) == 0 {
			return fmt.Errorf("option %s needs a value", option)
		}
		value = s.next()
	}
	s.options = append(s.options, option+"="+value)
	return nil
}
