package applyconfig

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/agent/internal/metadata"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// typePatterns holds what a value of each --type may look like.
var typePatterns = map[string]string{
	"default":      `\w*`,
	"int":          `\d+`,
	"netaddress":   `[[:alnum:]/.:-]*`,
	"netdevice":    `[[:alnum:]/.:-]*`,
	"username":     `[\w-]+`,
	"dsn":          `[[:alnum:]]+://([\w+-]+(:[^@]+)?)?(@?[\w/.-]+)?(/[\w-]+)?(\?[\w=-]+)?`,
	"swiftdevices": `(r\d+z\d+-[.-_a-z]+:%PORT%/[^,]+,?)+`,
	"raw":          `(?s).*`,
}

func typeNames() string { return strings.Join(slices.Sorted(maps.Keys(typePatterns)), ", ") }

func (o *options) printKey(document pyjson.Value) error {
	value, found := metadata.Lookup(document, o.key)
	if !found {
		if o.keyDefault == nil {
			return fmt.Errorf("key %s does not exist in the metadata; --key-default gives a value for that case", o.key)
		}
		_, err := fmt.Println(*o.keyDefault)
		return err
	}
	pattern, known := typePatterns[o.keyType]
	if !known {
		return fmt.Errorf("unknown --type %s; use one of %s", o.keyType, typeNames())
	}
	if !regexp.MustCompile(`^(?:` + pattern + `)\n?$`).MatchString(value.PythonText()) {
		return fmt.Errorf("the value of key %s is not of type %s; --type raw accepts any value", o.key, o.keyType)
	}
	text := value.Text()
	if value.Kind() == pyjson.Float {
		text = value.PythonText()
	}
	_, err := fmt.Println(text)
	return err
}

func booleanStatus(document pyjson.Value, key string) int {
	switch value, _ := metadata.Lookup(document, key); {
	case value.Kind() != pyjson.Bool:
		return 255
	case value.Truthy():
		return 0
	}
	return 1
}
