package openstack

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
)

// patience is generous, since the services may share a core with a guest.
const patience = 45 * time.Minute

// Template is a Heat template with what it needs.
type Template struct {
	Text       string            `json:"template"`
	Parameters map[string]string `json:"parameters,omitempty"`
	// Files holds nested templates by the name that Text uses for them.
	Files map[string]string `json:"files,omitempty"`
	// Environment is the text of an environment file.
	Environment string `json:"environment,omitempty"`
}

// Stack is a Heat stack. Its methods end the test when a request fails.
type Stack struct {
	Name, ID string
	heat     *gophercloud.ServiceClient
}

// StackState is what Heat reports of a stack.
type StackState struct {
	Status  string `json:"stack_status"`
	Reason  string `json:"stack_status_reason"`
	Outputs []struct {
		Key   string `json:"output_key"`
		Value any    `json:"output_value"`
	} `json:"outputs"`
}

// Output returns the value of a stack output, or nil.
func (s StackState) Output(key string) any {
	for _, output := range s.Outputs {
		if output.Key == key {
			return output.Value
		}
	}
	return nil
}

// CreateStack starts to create a stack and does not wait.
func (c *Cloud) CreateStack(t testing.TB, name string, template Template) *Stack {
	t.Helper()
	request := struct {
		Name string `json:"stack_name"`
		Template
	}{name, template}
	var reply struct{ Stack struct{ ID string } }
	_, err := c.Heat.Post(t.Context(), c.Heat.ServiceURL("stacks"), request, &reply, nil) //nolint:bodyclose // gophercloud closes it
	check(t, err)
	return &Stack{Name: name, ID: reply.Stack.ID, heat: c.Heat}
}

func (s *Stack) url(parts ...string) string {
	return s.heat.ServiceURL(append([]string{"stacks", s.Name, s.ID}, parts...)...)
}

// Update starts to update the stack and does not wait.
func (s *Stack) Update(t testing.TB, template Template) {
	t.Helper()
	_, err := s.heat.Put(t.Context(), s.url(), template, nil, nil) //nolint:bodyclose // gophercloud closes it
	check(t, err)
}

// Delete starts to delete the stack and does not wait.
func (s *Stack) Delete(t testing.TB) {
	t.Helper()
	_, err := s.heat.Delete(t.Context(), s.url(), nil) //nolint:bodyclose // gophercloud closes it
	check(t, err)
}

// State returns the stack's present state.
func (s *Stack) State(t testing.TB) StackState {
	t.Helper()
	var reply struct{ Stack StackState }
	_, err := s.heat.Get(t.Context(), s.url(), &reply, nil) //nolint:bodyclose // gophercloud closes it
	check(t, err)
	return reply.Stack
}

// AwaitOutput decodes an output into value, until done accepts it.
func (s *Stack) AwaitOutput(t testing.TB, key string, value any, done func() bool) {
	t.Helper()
	poll(t, "the output "+key, func() bool {
		state := s.State(t)
		if strings.HasSuffix(state.Status, "_FAILED") {
			t.Fatalf("stack %s is %s: %s", s.Name, state.Status, state.Reason)
		}
		text, _ := json.Marshal(state.Output(key))
		return json.Unmarshal(text, value) == nil && done()
	})
}

// Await waits for a status such as CREATE_COMPLETE, and ends the test if that
// action finishes otherwise.
func (s *Stack) Await(t testing.TB, status string) (state StackState) {
	t.Helper()
	action, _, _ := strings.Cut(status, "_")
	poll(t, "stack "+s.Name+" to reach "+status, func() bool {
		if s.InProgress(t) {
			return false
		}
		state = s.State(t)
		return strings.HasPrefix(state.Status, action) && !strings.HasSuffix(state.Status, "_IN_PROGRESS")
	})
	if state.Status != status {
		t.Fatalf("stack %s is %s, want %s: %s", s.Name, state.Status, status, state.Reason)
	}
	return state
}

// ServerMetadata waits until a server resource's metadata has settings for
// os-collect-config, and returns it: what cloud-init would leave on the node.
func (s *Stack) ServerMetadata(t testing.TB, resource string) json.RawMessage {
	t.Helper()
	var reply struct{ Metadata json.RawMessage }
	poll(t, "the metadata of "+resource, func() bool {
		_, err := s.heat.Get(t.Context(), s.url("resources", resource, "metadata"), &reply, nil) //nolint:bodyclose // gophercloud closes it
		if !gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
			check(t, err)
		}
		return strings.Contains(string(reply.Metadata), `"collectors"`)
	})
	return reply.Metadata
}

func poll(t testing.TB, what string, done func() bool) {
	t.Helper()
	pause := 500 * time.Millisecond
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pause) {
		pause = min(pause+pause/8, 10*time.Second) // asking costs the services time
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", patience, what)
		}
	}
}

// InProgress is quicker than State, since it leaves the outputs out.
func (s *Stack) InProgress(t testing.TB) bool {
	t.Helper()
	var reply struct{ Stack StackState }
	_, err := s.heat.Get(t.Context(), s.url()+"?resolve_outputs=false", &reply, nil) //nolint:bodyclose // gophercloud closes it
	check(t, err)
	return strings.HasSuffix(reply.Stack.Status, "_IN_PROGRESS")
}
