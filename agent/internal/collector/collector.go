// Package collector holds the sources of a node's metadata, one to a file. A
// source only fetches; storing, splitting and falling back are its caller's.
package collector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ingot/ingot/agent/internal/openstackapi"
	"github.com/ingot/ingot/internal/template/pyjson"
)

var (
	// ErrNotConfigured means that the source has no settings, as is usual for most.
	ErrNotConfigured = errors.New("not configured")
	// ErrNothingNew means that the last good copy is still current.
	ErrNothingNew = errors.New("nothing new")
)

// Entry is one named document.
type Entry struct {
	Name  string
	Value pyjson.Value
}

// Source is a place that metadata comes from.
type Source interface {
	// Fetch returns the source's entries. Last holds those that it gave before.
	Fetch(ctx context.Context, last []Entry, memory *Memory) ([]Entry, error)
}

// Memory is what a source keeps between polls and between runs of the agent.
type Memory struct {
	// Scope is a digest of what the other fields are valid for.
	Scope        string `json:"scope,omitempty"`
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	// Written is when the server says that the last good copy was stored.
	Written time.Time          `json:"written,omitzero"`
	Token   openstackapi.Token `json:"token,omitzero"`
}

// limitTo forgets everything, unless it was remembered for the same facts.
func (m *Memory) limitTo(facts ...any) {
	if scope := digest(facts...); scope != m.Scope {
		*m = Memory{Scope: scope}
	}
}

// defaultTimeout is for Keystone, Heat and Zaqar, which are slow under load.
const defaultTimeout = 30 * time.Second

// Sources holds every source with its settings.
type Sources struct {
	HeatLocal HeatLocal
	EC2       EC2
	CFN       CFN
	Heat      Heat
	Request   Request
	Local     Local
	Zaqar     Zaqar
}

// Names lists the sources in their default order.
var Names = []string{"heat_local", "ec2", "cfn", "heat", "request", "local", "zaqar"}

// Defaults returns the sources as they are without any configuration.
func Defaults() Sources {
	const timeout = 10 * time.Second
	return Sources{
		HeatLocal: HeatLocal{Paths: []string{"/var/lib/heat-cfntools/cfn-init-data"}},
		EC2:       EC2{URL: "http://169.254.169.254/latest/meta-data", Timeout: timeout},
		CFN:       CFN{HintFile: "/var/lib/heat-cfntools/cfn-metadata-server", Timeout: timeout},
		Heat:      Heat{Timeout: defaultTimeout},
		Request:   Request{Timeout: timeout},
		Local:     Local{Paths: []string{"/var/lib/os-collect-config/local-data"}},
		Zaqar:     Zaqar{Timeout: defaultTimeout, Verify: true},
	}
}

// Named returns one of the sources, or nil.
func (s *Sources) Named(name string) Source {
	return map[string]Source{
		"heat_local": &s.HeatLocal, "ec2": &s.EC2, "cfn": &s.CFN, "heat": &s.Heat,
		"request": &s.Request, "local": &s.Local, "zaqar": &s.Zaqar,
	}[name]
}

// required checks settings, given as pairs of key and value. If all are empty,
// the source is not in use; if only some are, that is a mistake worth naming.
func required(pairs ...string) error {
	var missing []string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] == "" {
			missing = append(missing, pairs[i])
		}
	}
	switch len(missing) {
	case 0:
		return nil
	case len(pairs) / 2:
		return ErrNotConfigured
	}
	return fmt.Errorf("its section of the configuration lacks %v", missing)
}

// whole returns a source's document as its only entry.
func whole(name string, document pyjson.Value, err error) ([]Entry, error) {
	if err != nil {
		return nil, err
	}
	if document.Kind() != pyjson.Object {
		return nil, fmt.Errorf("the metadata is a JSON %s, not an object", document.Kind())
	}
	return []Entry{{name, document}}, nil
}
