// Package login signs in to Keystone with the settings that the OpenStack
// client takes: an entry of clouds.yaml, or OS_* variables.
package login

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

const (
	loginTimeout = time.Minute
	// answerTimeout starts when a request has been sent, so it does not limit an upload.
	answerTimeout = 5 * time.Minute
)

// Session is a login that renews its token when needed.
type Session struct {
	Provider  *gophercloud.ProviderClient
	Endpoints gophercloud.EndpointOpts
}

type settings struct {
	auth      gophercloud.AuthOptions
	endpoints gophercloud.EndpointOpts
	tls       *tls.Config
	// source tells the user where to correct them.
	source string
}

// Open signs in to the named cloud, else to $OS_CLOUD, else with the OS_* variables.
func Open(ctx context.Context, cloudName string) (*Session, error) {
	s, err := readSettings(cmp.Or(strings.TrimSpace(cloudName), variable("CLOUD")))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", s.source, err)
	}
	s.auth.AllowReauth = s.auth.TokenID == ""
	if s.auth.ApplicationCredentialSecret != "" {
		// The credential has its own scope, and Keystone refuses a second one.
		s.auth.Scope, s.auth.TenantID, s.auth.TenantName = nil, "", ""
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.ResponseHeaderTimeout = s.tls, answerTimeout
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	provider, err := config.NewProviderClient(ctx, s.auth, config.WithHTTPClient(http.Client{Transport: transport}))
	if err != nil {
		return nil, s.explain(err)
	}
	return &Session{Provider: provider, Endpoints: s.endpoints}, nil
}

func readSettings(cloudName string) (settings, error) {
	if cloudName == "" {
		return fromEnvironment()
	}
	s := settings{source: fmt.Sprintf("cloud %q in clouds.yaml", cloudName)}
	var err error
	s.auth, s.endpoints, s.tls, err = clouds.Parse(clouds.WithCloudName(cloudName))
	if s.auth.Password == "" && s.auth.TokenID == "" && s.auth.ApplicationCredentialSecret == "" {
		s.auth.Password = variable("PASSWORD") // Horizon's clouds.yaml leaves it out
	}
	return s, err
}

func (s settings) explain(err error) error {
	var untrusted *tls.CertificateVerificationError
	switch {
	case gophercloud.ResponseCodeIs(err, http.StatusUnauthorized) && s.auth.ApplicationCredentialSecret != "",
		gophercloud.ResponseCodeIs(err, http.StatusNotFound) && s.auth.ApplicationCredentialID != "":
		return fmt.Errorf("%s refused the login; check the application credential of %s, which may have expired", s.auth.IdentityEndpoint, s.source)
	case gophercloud.ResponseCodeIs(err, http.StatusUnauthorized):
		return fmt.Errorf("%s refused the login; check the user, password and project of %s. "+
			"An account with single sign-on or a second factor needs an application credential", s.auth.IdentityEndpoint, s.source)
	case errors.As(err, &untrusted):
		return fmt.Errorf("%s: %w; name its CA in OS_CACERT, or as cacert in clouds.yaml", s.auth.IdentityEndpoint, untrusted)
	}
	return fmt.Errorf("logging in with %s: %w", s.source, err)
}

// Heat returns a client for the orchestration service.
func (s *Session) Heat() (*gophercloud.ServiceClient, error) {
	client, err := openstack.NewOrchestrationV1(s.Provider, s.Endpoints)
	if err != nil {
		return nil, fmt.Errorf("finding Heat in the catalog (check the region and interface): %w", err)
	}
	return client, nil
}

// Glance returns a client for the image service.
func (s *Session) Glance() (*gophercloud.ServiceClient, error) {
	client, err := openstack.NewImageV2(s.Provider, s.Endpoints)
	if err != nil {
		return nil, fmt.Errorf("finding Glance in the catalog (check the region and interface): %w", err)
	}
	return client, nil
}

// Project returns the id of the project that the login is for.
func (s *Session) Project() (string, error) {
	if token, ok := s.Provider.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
	}); ok {
		if project, err := token.ExtractProject(); err == nil && project != nil {
			return project.ID, nil
		}
	}
	return "", errors.New("the login is for no project; set OS_PROJECT_NAME, or project_name in clouds.yaml")
}
