// Package signal tells Heat the result of a deployment.
//
// A signal is first written to an Outbox on disk, and leaves it only when the
// server has accepted it or Heat can no longer be waiting for it. So a signal
// may arrive twice, which Heat ignores, but is never lost.
package signal

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/agent/internal/openstackapi"
	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	requestTimeout = 30 * time.Second
	commandTimeout = 10 * time.Minute
)

// Transport is a way to deliver a signal.
type Transport string

// The transports. ByURL serves both CFN_SIGNAL and TEMP_URL_SIGNAL.
const (
	ByURL     Transport = "url"
	ByHeat    Transport = "heat"
	ByZaqar   Transport = "zaqar"
	ByCommand Transport = "command"
)

// Destination says where a signal goes. Its transport decides which fields count.
type Destination struct {
	Transport   Transport                `json:"transport"`
	URL         string                   `json:"url,omitempty"`
	Method      string                   `json:"method,omitempty"`
	Credentials openstackapi.Credentials `json:"credentials,omitzero"`
	Resource    openstackapi.Resource    `json:"resource,omitzero"`
	Queue       string                   `json:"queue_id,omitempty"`
	Command     []string                 `json:"command,omitempty"`
}

// Destinations returns where a deployment's inputs ask for its signal to go.
func Destinations(d deployment.Deployment) (destinations []Destination) {
	if url := d.Input("deploy_signal_id"); url != "" {
		method := http.MethodPost
		if d.Input("deploy_signal_verb") == http.MethodPut {
			method = http.MethodPut
		}
		destinations = append(destinations, Destination{Transport: ByURL, URL: url, Method: method})
	}
	credentials := openstackapi.Credentials{
		AuthURL:   d.Input("deploy_auth_url"),
		UserID:    d.Input("deploy_user_id"),
		Password:  d.Input("deploy_password"),
		ProjectID: d.Input("deploy_project_id"),
		Region:    d.Input("deploy_region_name"),
	}
	// Heat's null region has become text if the deployment went through ForHook.
	if credentials.Region == "None" {
		credentials.Region = ""
	}
	if queue := d.Input("deploy_queue_id"); queue != "" {
		return append(destinations, Destination{Transport: ByZaqar, Credentials: credentials, Queue: queue})
	}
	if credentials.AuthURL != "" {
		resource := openstackapi.Resource{Stack: d.Input("deploy_stack_id"), Name: d.Input("deploy_resource_name")}
		return append(destinations, Destination{Transport: ByHeat, Credentials: credentials, Resource: resource})
	}
	return destinations
}

// String names the destination without its secrets.
func (d Destination) String() string {
	switch d.Transport {
	case ByURL:
		return webclient.Redact(d.URL)
	case ByHeat:
		return "Heat resource " + d.Resource.Stack + "/" + d.Resource.Name
	case ByZaqar:
		return "Zaqar queue " + d.Queue
	}
	return strings.Join(d.Command, " ")
}

// Send makes one attempt to deliver data, and shortens it if the server finds it too large.
func (d Destination) Send(ctx context.Context, data pyjson.Value) error {
	if d.Transport == ByCommand && len(d.Command) > 0 {
		return d.runCommand(ctx, data)
	}
	limit, err := limitOf(d.Transport)
	if err != nil {
		return err
	}
	for {
		fitted := fit(data, limit)
		err := d.post(ctx, fitted)
		// Heat and Zaqar say 400 to a body over their own limit; a proxy says 413.
		if status := webclient.Status(err); status != http.StatusRequestEntityTooLarge && status != http.StatusBadRequest {
			return err
		}
		if limit = nextLimit(fitted, limit); limit == 0 {
			return err
		}
	}
}

func (d Destination) post(ctx context.Context, data pyjson.Value) error {
	client, err := webclient.New(webclient.Options{Timeout: requestTimeout})
	if err != nil {
		return err
	}
	session := &openstackapi.Session{Credentials: d.Credentials, Client: client}
	switch d.Transport {
	case ByURL:
		_, err := webclient.Do(ctx, client, d.Method, d.URL, http.Header{"Content-Type": {"application/json"}}, []byte(data.JSON()))
		return err
	case ByHeat:
		return session.Signal(ctx, d.Resource, data)
	case ByZaqar:
		return (&openstackapi.Queue{Session: session, Client: client, Name: d.Queue}).Post(ctx, data)
	}
	return fmt.Errorf("unknown transport %q", d.Transport)
}

func (d Destination) runCommand(ctx context.Context, data pyjson.Value) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.Command(d.Command[0], d.Command[1:]...)
	// Its output is dropped, since the Python tool logs the signed URL.
	cmd.Stdin = strings.NewReader(data.JSON())
	status, err := process.Run(ctx, cmd, 0)
	if status != 0 {
		return fmt.Errorf("%s failed with status %d", d.Command[0], status)
	}
	return err
}
