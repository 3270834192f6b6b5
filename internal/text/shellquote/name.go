package shellquote

import "regexp"

var notInName = regexp.MustCompile(`[^A-Za-z0-9]`)

// Name returns text as it is spelt within a variable's name.
func Name(text string) string { return notInName.ReplaceAllString(text, "_") }
