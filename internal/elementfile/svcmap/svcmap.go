// Package svcmap reads svc-map files, which give a service's name on each
// distribution.
package svcmap

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/ingot/ingot/internal/elementfile/pkgmap"
	"github.com/ingot/ingot/internal/text/suggest"
	"github.com/ingot/ingot/internal/text/yamldoc"
)

// File is the map's name in an element.
const File = "svc-map"

// Map holds the services of several elements.
type Map map[string]service

type service struct {
	at string
	// names has the distribution, its family or "default" as keys.
	names map[string]string
}

// Add parses one file into m. A service that m already has is an error.
func (m Map) Add(file string, data []byte) (warnings []string, err error) {
	doc := yamldoc.Parse(file, data)
	var errs []error
	for _, pair := range doc.Pairs(doc.Root, `"service:" with "default: name" below it`) {
		name := pair.Key.Value
		added := service{at: doc.At(pair.Key), names: map[string]string{}}
		for _, choice := range doc.Pairs(pair.Value, `"default: name" or "DISTRIBUTION: name" below `+name) {
			text := doc.Text(choice.Key.Value, choice.Value)
			if strings.ContainsFunc(name+text, unicode.IsControl) {
				doc.Fail(choice.Value, "a service's name must be one line")
			}
			warnIfMisspelt(doc, choice)
			added.names[choice.Key.Value] = text
		}
		if earlier, taken := m[name]; taken {
			errs = append(errs, fmt.Errorf("%s: service %s is already mapped at %s: keep one", added.at, name, earlier.at))
		}
		m[name] = added
	}
	return doc.Warnings, errors.Join(append(errs, doc.Err())...)
}

// warnIfMisspelt lets unfamiliar keys pass, since elements can add distributions.
func warnIfMisspelt(doc *yamldoc.Doc, choice yamldoc.Pair) {
	known := append(pkgmap.Platforms(), "default")
	key := choice.Key.Value
	if near := suggest.Near(key, known); len(near) > 0 && !slices.Contains(known, key) {
		doc.Warn(choice.Key, "%q is no known distribution or family: did you mean %s?", key, near[0])
	}
}

// For returns each service's name on one distribution.
func (m Map) For(distro string) map[string]string {
	names := map[string]string{}
	for name, service := range m {
		names[name] = name
		for _, key := range []string{"default", pkgmap.Family(distro), distro} {
			if mapped, found := service.names[key]; found {
				names[name] = mapped
			}
		}
	}
	return names
}
