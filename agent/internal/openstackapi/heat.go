package openstackapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// Resource names a resource of a Heat stack.
type Resource struct {
	// Stack is "name/uuid", or just one of the two.
	Stack string `json:"stack_id"`
	Name  string `json:"resource_name"`
}

// Metadata returns a resource's metadata.
func (s *Session) Metadata(ctx context.Context, resource Resource) (pyjson.Value, error) {
	reply, err := s.callResource(ctx, resource, "metadata", call{method: http.MethodGet})
	if err != nil {
		return pyjson.Value{}, err
	}
	document, err := pyjson.Parse(reply.Body)
	return document.Get("metadata"), err
}

// Signal sends data to a resource.
func (s *Session) Signal(ctx context.Context, resource Resource, data pyjson.Value) error {
	_, err := s.callResource(ctx, resource, "signal", call{method: http.MethodPost, body: data})
	return err
}

func (s *Session) callResource(ctx context.Context, resource Resource, action string, c call) (reply webclient.Reply, err error) {
	err = s.use(ctx, "orchestration", func(endpoint string) error {
		stack, err := s.stackPath(ctx, endpoint, resource.Stack)
		if err != nil {
			return err
		}
		c.url = endpoint + "/stacks/" + stack + "/resources/" + url.PathEscape(resource.Name) + "/" + action
		reply, err = s.send(ctx, s.Client, c)
		return err
	})
	return reply, err
}

// stackPath returns "name/uuid". A node's user may not read its stack, but may
// see where Heat redirects a look-up of it.
func (s *Session) stackPath(ctx context.Context, endpoint, stack string) (string, error) {
	if name, id, whole := strings.Cut(stack, "/"); whole {
		return url.PathEscape(name) + "/" + url.PathEscape(id), nil
	}
	lookup := call{method: http.MethodGet, url: endpoint + "/stacks/" + url.PathEscape(stack), redirect: true}
	reply, err := s.send(ctx, s.Client, lookup)
	if err != nil {
		return "", err
	}
	_, path, found := strings.Cut(reply.Header.Get("Location"), "/stacks/")
	if !found {
		return "", fmt.Errorf("look up stack %s: Heat's redirect names no stack", stack)
	}
	return path, nil
}
