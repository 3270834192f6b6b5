package imagelist

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/yamldoc"
)

// mostRepeats bounds a Count.
const mostRepeats = 9

// setOption merges a value into the option with this key, if there is one.
func (r *reader) setOption(image *Image, key string, pair yamldoc.Pair) (known bool) {
	index := slices.IndexFunc(r.options, func(o Option) bool { return o.Key == key })
	if index < 0 {
		return false
	}
	option, values := r.options[index], image.values[key]
	switch option.Kind {
	case Text, Number:
		values = r.single(option, pair)
	case Switch:
		if values = nil; r.boolean(pair) {
			values = []string{"true"}
		}
	case Count:
		values = make([]string, r.count(pair))
	case List, Repeated:
		for _, item := range r.list(pair) {
			if r.checkChoice(option, pair, item); !slices.Contains(values, item) {
				values = append(values, item)
			}
		}
	case Pairs:
		values = r.updatePairs(values, pair)
	}
	image.values[key] = values
	return true
}

func (r *reader) single(option Option, pair yamldoc.Pair) []string {
	text := r.doc.Text(pair.Key.Value, pair.Value)
	if text == "" {
		return nil
	}
	if number, err := strconv.ParseFloat(text, 64); option.Kind == Number && (err != nil || number < 0) {
		r.doc.Fail(pair.Value, "%s is %q; give a plain number, without a unit", pair.Key.Value, text)
	}
	r.checkChoice(option, pair, text)
	return []string{text}
}

func (r *reader) checkChoice(option Option, pair yamldoc.Pair, value string) {
	for choice := range strings.SplitSeq(value, ",") {
		if choice = strings.TrimSpace(choice); option.Choices != nil && !slices.Contains(option.Choices, choice) {
			r.doc.Fail(pair.Value, "%s cannot be %q; %s", pair.Key.Value, choice, suggest.Hint(choice, option.Choices))
		}
	}
}

// boolean takes YAML 1.1's spellings, quoted or not.
func (r *reader) boolean(pair yamldoc.Pair) bool {
	text := r.doc.Text(pair.Key.Value, pair.Value)
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1":
		return true
	case "false", "no", "n", "off", "0", "":
	default:
		r.doc.Fail(pair.Value, "%s is %q; give true or false", pair.Key.Value, text)
	}
	return false
}

func (r *reader) count(pair yamldoc.Pair) int {
	text := r.doc.Text(pair.Key.Value, pair.Value)
	count, err := strconv.Atoi(text)
	if text != "" && (err != nil || count < 0 || count > mostRepeats) {
		r.doc.Fail(pair.Value, "%s is %q; give a whole number from 0 to %d", pair.Key.Value, text, mostRepeats)
		return 0
	}
	return count
}

// list takes one value as a list of one.
func (r *reader) list(pair yamldoc.Pair) (items []string) {
	for _, item := range yamldoc.Items(pair.Value) {
		if text := r.doc.Text("each item of "+pair.Key.Value, item); text != "" {
			items = append(items, text)
		}
	}
	return items
}

// updatePairs takes a map, or the flag's own a=1,b=2.
func (r *reader) updatePairs(pairs []string, pair yamldoc.Pair) []string {
	var updates []string
	if pair.Value.Kind == yaml.ScalarNode {
		updates = strings.FieldsFunc(r.doc.Text(pair.Key.Value, pair.Value), func(r rune) bool { return r == ',' })
	} else {
		for _, p := range r.doc.Pairs(pair.Value, pair.Key.Value+" to be a map") {
			updates = append(updates, p.Key.Value+"="+r.doc.Text(p.Key.Value, p.Value))
		}
	}
	for _, update := range updates {
		name, _, _ := strings.Cut(update, "=")
		pairs = append(slices.DeleteFunc(pairs, func(old string) bool { return strings.HasPrefix(old, name+"=") }), update)
	}
	return pairs
}
