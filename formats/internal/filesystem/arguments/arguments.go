// Package arguments reads the options that a layout gives to programs such as
// mkfs.xfs and lvcreate, whose work Ingot does itself. An option that it cannot
// honour is an error.
package arguments

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Setter takes an option's value. Its error completes "OPTION VALUE: ".
type Setter func(value string) error

// Table maps an option's spellings, as in "-c --chunksize", to its Setter. A nil
// Setter marks an option that has no value and changes nothing.
type Table map[string]Setter

// Read applies the arguments of a program.
func (t Table) Read(program string, args []string) error {
	args = strings.Fields(strings.Join(args, " "))
	for i := 0; i < len(args); i++ {
		name, value, joined := args[i], "", false
		if strings.HasPrefix(name, "--") {
			name, value, joined = strings.Cut(name, "=")
		} else if _, known := t.find(name); !known && len(name) > 2 && name[0] == '-' {
			name, value, joined = name[:2], name[2:], true
		}
		set, known := t.find(name)
		switch {
		case !known || set == nil && joined:
			return fmt.Errorf("%s's option %s is not supported; remove it, or use %s", program, args[i], t.names())
		case set == nil:
			continue
		case !joined && i+1 == len(args):
			return fmt.Errorf("%s's option %s has no value; give one after it", program, name)
		case !joined:
			i++
			value = args[i]
		}
		if err := set(value); err != nil {
			return fmt.Errorf("%s's option %s %s: %w", program, name, value, err)
		}
	}
	return nil
}

func (t Table) find(name string) (Setter, bool) {
	for spellings, set := range t {
		if slices.Contains(strings.Fields(spellings), name) {
			return set, true
		}
	}
	return nil, false
}

func (t Table) names() string {
	var names []string
	for _, spellings := range slices.Sorted(maps.Keys(t)) {
		names = append(names, spellings[strings.LastIndexByte(spellings, ' ')+1:])
	}
	return strings.Join(names, ", ")
}

// List reads a value such as "crc=1,reflink=0". A name alone means name=1.
func List(t Table) Setter {
	return func(list string) error {
		for item := range strings.SplitSeq(list, ",") {
			name, value, given := strings.Cut(item, "=")
			set, known := t.find(name)
			if !known {
				return fmt.Errorf("%s is not supported; remove it, or use %s", name, t.names())
			}
			if !given {
				value = "1"
			}
			if err := set(value); err != nil {
				return fmt.Errorf("for %s, %w", name, err)
			}
		}
		return nil
	}
}

// OneOf accepts only the given words, and stores the choice unless field is nil.
func OneOf(field *string, choices ...string) Setter {
	return func(value string) error {
		if value = strings.ToLower(value); !slices.Contains(choices, value) {
			return fmt.Errorf("only %s is supported", strings.Join(choices, " or "))
		}
		if field != nil {
			*field = value
		}
		return nil
	}
}

// Switch reads 1 or y as true, and 0 or n as false.
func Switch(field *bool) Setter {
	return func(value string) error {
		*field = strings.EqualFold(value, "y") || value == "1"
		return OneOf(nil, "0", "1", "n", "y")(value)
	}
}

var numberPattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?)(?:([kmgt])(?:i?b)?)?$`)

// Number reads a number within bounds. It counts in the given unit, unless it
// ends in k, m, g or t, which are binary.
func Number(field *int64, unit, low, high int64) Setter {
	return func(value string) error {
		var number float64
		match := numberPattern.FindStringSubmatch(strings.ToLower(value))
		if match != nil {
			scale := unit
			if match[2] != "" {
				scale = 1 << (10 * (1 + strings.Index("kmgt", match[2])))
			}
			number, _ = strconv.ParseFloat(match[1], 64)
			number *= float64(scale)
		}
		if match == nil || number < float64(low) || number > float64(high) {
			return fmt.Errorf("give a number from %s to %s", spell(low), spell(high))
		}
		*field = int64(number)
		return nil
	}
}

func spell(n int64) string {
	suffix := ""
	for _, larger := range "kmgt" {
		if n == 0 || n%1024 != 0 {
			break
		}
		n, suffix = n/1024, string(larger)
	}
	return fmt.Sprint(n, suffix)
}
