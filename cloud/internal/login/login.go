// Package login signs in to Keystone with the settings that the OpenStack
// client takes: an entry of clouds.yaml, or OS_* variables.
//
// It reads them itself, as openstacksdk does, because gophercloud's reader
// refuses or ignores many forms that the client takes.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	tokens2 "github.com/gophercloud/gophercloud/v2/openstack/identity/v2/tokens"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/ingot/ingot/cloud/internal/exchange"
)

const loginTimeout = time.Minute

// Session is a login that renews its token when needed.
type Session struct {
	provider *gophercloud.ProviderClient
	settings settings
}

// Open signs in to the named cloud, else to $OS_CLOUD, else with the OS_*
// variables, else to the only cloud in clouds.yaml.
func Open(ctx context.Context, cloudName string, policy exchange.Policy) (*Session, error) {
	s, err := readSettings(cloudName)
	auth, authErr := s.authOptions()
	secure, tlsErr := s.tlsConfig()
	if err := cmp.Or(err, authErr, tlsErr); err != nil {
		return nil, fmt.Errorf("reading %s: %w", s.source, err)
	}
	session := &Session{settings: s}
	err = policy.Do(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, loginTimeout)
		defer cancel()
		session.provider, err = config.NewProviderClient(ctx, auth, config.WithHTTPClient(exchange.Client(secure)))
		return err
	})
	if err != nil {
		return nil, explain(err, auth, s.source)
	}
	return session, nil
}

func explain(err error, auth gophercloud.AuthOptions, source string) error {
	switch status := exchange.Status(err); {
	case auth.ApplicationCredentialSecret != "" && (status == http.StatusUnauthorized || status == http.StatusNotFound):
		return fmt.Errorf("%s refused the login; check the application credential of %s, which may have expired", auth.IdentityEndpoint, source)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s refused the login; check the user, password and project of %s. "+
			"An account with single sign-on or a second factor needs an application credential", auth.IdentityEndpoint, source)
	}
	return fmt.Errorf("logging in with %s: %w", source, err)
}

// client asks for no version, which spares the request for the service's version page.
func (s *Session) client(name, kind string) (_ *gophercloud.ServiceClient, err error) {
	address, inCatalog := s.settings.service(kind)
	if address == "" {
		if address, err = s.provider.EndpointLocator(inCatalog); err != nil {
			return nil, fmt.Errorf("finding %s in the catalog (check the region and interface): %w", name, err)
		}
	}
	return &gophercloud.ServiceClient{ProviderClient: s.provider, Type: kind, Endpoint: gophercloud.NormalizeURL(address)}, nil
}

var projectField = regexp.MustCompile(`%\((project|tenant)_id\)s`)

// Heat returns a client for the orchestration service.
func (s *Session) Heat() (*gophercloud.ServiceClient, error) {
	client, err := s.client("Heat", "orchestration")
	if err == nil {
		project, _ := s.Project()
		client.Endpoint = projectField.ReplaceAllLiteralString(client.Endpoint, project)
	}
	return client, err
}

var versionSuffix = regexp.MustCompile(`/v[0-9.]+/$`)

// Glance returns a client for the image service.
func (s *Session) Glance() (*gophercloud.ServiceClient, error) {
	client, err := s.client("Glance", "image")
	if err == nil {
		client.Endpoint = versionSuffix.ReplaceAllString(client.Endpoint, "/")
		client.ResourceBase = client.Endpoint + "v2/"
	}
	return client, err
}

// Project returns the id of the project that the login is for.
func (s *Session) Project() (string, error) {
	switch result := s.provider.GetAuthResult().(type) {
	case interface {
		ExtractProject() (*tokens.Project, error)
	}:
		if project, err := result.ExtractProject(); err == nil && project != nil {
			return project.ID, nil
		}
	case tokens2.CreateResult:
		if token, err := result.ExtractToken(); err == nil && token.Tenant.ID != "" {
			return token.Tenant.ID, nil
		}
	}
	return "", errors.New("the login is for no project; set OS_PROJECT_NAME, or project_name in clouds.yaml")
}
