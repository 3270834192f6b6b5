package qemuimg

import (
	"fmt"
	"slices"
	"strings"
)

// Option is one creation option.
type Option struct{ Key, Value string }

// Options is the argument of qemu-img -o, with each key once.
type Options []Option

// Parse reads "key=value,key=value". As for qemu-img, a bare key means "on",
// a doubled comma in a value is a comma, and the last value of a key wins.
func Parse(text string) (Options, error) {
	var options Options
	for text != "" {
		end := strings.IndexAny(text+",", "=,")
		option := Option{Key: strings.ToLower(strings.TrimSpace(text[:end])), Value: "on"}
		rest, hasValue := strings.CutPrefix(text[end:], "=")
		if hasValue {
			option.Value, rest = cutValue(rest)
		}
		text = strings.TrimPrefix(rest, ",")
		switch {
		case option.Key == "" && !hasValue:
			continue
		case option.Key == "" || option.Value == "":
			return nil, fmt.Errorf("%q is not of the form key=value", option.Key+"="+option.Value)
		}
		options = slices.DeleteFunc(options, func(o Option) bool { return o.Key == option.Key })
		options = append(options, option)
	}
	return options, nil
}

func cutValue(text string) (value, rest string) {
	end := 0
	for ; end < len(text); end++ {
		if strings.HasPrefix(text[end:], ",,") {
			end++
		} else if text[end] == ',' {
			break
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(text[:end], ",,", ",")), text[end:]
}

func (o Option) String() string { return o.Key + "=" + strings.ReplaceAll(o.Value, ",", ",,") }

func (options Options) String() string {
	words := make([]string, len(options))
	for i, o := range options {
		words[i] = o.String()
	}
	return strings.Join(words, ",")
}

// needsMoreFiles reports whether the image would not stand by itself.
func (o Option) needsMoreFiles() bool {
	value := strings.ToLower(o.Value)
	return o.Key == "backing_file" || o.Key == "data_file" ||
		o.Key == "subformat" && (value == "monolithicflat" || strings.HasPrefix(value, "twogbmaxextent"))
}
