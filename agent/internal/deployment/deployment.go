// Package deployment models a Heat software deployment and its result, as plain
// data that the runner, the hooks and the signals share.
package deployment

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/template/pyjson"
	"github.com/ingot/ingot/internal/text/textfile"
)

// Deployment is one item of the metadata's "deployments" list.
type Deployment struct {
	// ID changes whenever Heat wants the deployment run again.
	ID           string
	Name         string
	Group        string
	CreationTime string
	Config       pyjson.Value
	Options      pyjson.Value
	// Inputs are the values that the template, or Heat itself, gives it.
	Inputs  []pyjson.Member
	Outputs []string
	// Document is the whole item, as a hook receives it.
	Document pyjson.Value
}

// New reads a deployment. Missing fields are empty.
func New(document pyjson.Value) Deployment {
	d := Deployment{
		ID:           document.Get("id").Text(),
		Name:         document.Get("name").Text(),
		Group:        document.Get("group").Text(),
		CreationTime: document.Get("creation_time").Text(),
		Config:       document.Get("config"),
		Options:      document.Get("options"),
		Document:     document,
	}
	for _, input := range document.Get("inputs").Items() {
		d.Inputs = append(d.Inputs, pyjson.Member{Key: input.Get("name").Text(), Value: input.Get("value")})
	}
	for _, output := range document.Get("outputs").Items() {
		d.Outputs = append(d.Outputs, output.Get("name").Text())
	}
	return d
}

// Parse reads a deployment from JSON.
func Parse(data []byte) (Deployment, error) {
	document, err := pyjson.Parse(data)
	if err == nil && document.Kind() != pyjson.Object {
		err = errors.New("expected a deployment, which is a JSON object")
	}
	return New(document), err
}

// List reads a list of deployments. The result is nil only if it is no list.
func List(list pyjson.Value) []Deployment {
	if list.Kind() != pyjson.List {
		return nil
	}
	deployments := []Deployment{}
	for _, item := range list.Items() {
		deployments = append(deployments, New(item))
	}
	return deployments
}

// ListFile is where os-apply-config renders the list for the runner.
func ListFile() string {
	return cmp.Or(os.Getenv("HEAT_SHELL_CONFIG"), "/var/run/heat-config/heat-config")
}

// ReadList reads ListFile, which is empty while the metadata has no list.
func ReadList() ([]Deployment, error) {
	data, err := textfile.Read(ListFile())
	if err != nil || strings.TrimSpace(string(data)) == "" {
		return nil, err
	}
	list, err := pyjson.Parse(data)
	if err == nil && list.Kind() != pyjson.List {
		err = errors.New("expected a JSON list of deployments")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ListFile(), err)
	}
	return List(list), nil
}

// Input returns the text of the named input, or nothing.
func (d Deployment) Input(name string) string {
	return pyjson.NewObject(d.Inputs...).Get(name).Text()
}

// IsMetadata reports whether the deployment is only data for os-apply-config,
// and so needs no hook.
func (d Deployment) IsMetadata() bool {
	return d.Group == "" || d.Group == "os-apply-config" || d.Group == "Heat::Ungrouped"
}

// LacksGroup reports whether the deployment is text, such as a script, for which
// the template names no group. No hook runs it, and os-apply-config ignores it.
func (d Deployment) LacksGroup() bool {
	return d.IsMetadata() && d.Group != "os-apply-config" && d.Config.Kind() == pyjson.String && strings.TrimSpace(d.Config.Text()) != ""
}

// ForHook returns the deployment as its hook must see it: inputs of type String
// are strings, and a component is narrowed to its config for the present action.
// It reports false if a component has no such config.
func (d Deployment) ForHook() (Deployment, bool) {
	document := d.Document
	if inputs := slices.Clone(document.Get("inputs").Items()); len(inputs) > 0 {
		for i, input := range inputs {
			if value, given := input.Find("value"); given && input.Get("type").Text() == "String" {
				inputs[i] = input.With("value", pyjson.NewString(value.PythonText()))
			}
		}
		document = document.With("inputs", pyjson.NewList(inputs...))
	}
	if d.Group != "component" {
		return New(document), true
	}
	isPresent := func(action pyjson.Value) bool { return action.Text() == d.Input("deploy_action") }
	for _, config := range d.Config.Get("configs").Items() {
		if slices.ContainsFunc(config.Get("actions").Items(), isPresent) {
			return New(document.With("config", config.Get("config")).With("group", config.Get("tool"))), true
		}
	}
	return d, false
}
