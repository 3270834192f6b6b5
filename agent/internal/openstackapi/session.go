// Package openstackapi is the little of Keystone, Heat and Zaqar that a node
// needs. A Session logs in once and uses its token until a request fails.
package openstackapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// Credentials are those of a user that Heat made for one resource.
type Credentials struct {
	AuthURL   string `json:"auth_url"`
	UserID    string `json:"user_id"`
	Password  string `json:"password"`
	ProjectID string `json:"project_id"`
	Region    string `json:"region_name,omitempty"`
}

// Token is the result of a login. It may be stored and used again.
type Token struct {
	ID string `json:"id"`
	// Endpoints holds the region's public URLs by type of service.
	Endpoints map[string]string `json:"endpoints"`
}

// Session makes requests as one user.
type Session struct {
	Credentials Credentials
	Client      *http.Client
	Token       Token
}

// versionSuffix is stricter than gophercloud's, which finds a version in /env1/identity.
var versionSuffix = regexp.MustCompile(`(/v[23](\.\d+)?(/auth/tokens|/ec2tokens)?)?/*$`)

// identityV3 returns the v3 endpoint behind an auth_url of any version or none.
func identityV3(authURL string) string { return versionSuffix.ReplaceAllString(authURL, "") + "/v3/" }

func (s *Session) logIn(ctx context.Context) error {
	identity := &gophercloud.ServiceClient{
		ProviderClient: &gophercloud.ProviderClient{HTTPClient: *s.Client},
		Endpoint:       identityV3(s.Credentials.AuthURL),
	}
	result := tokens.Create(ctx, identity, &tokens.AuthOptions{
		UserID:   s.Credentials.UserID,
		Password: s.Credentials.Password,
		Scope:    tokens.Scope{ProjectID: s.Credentials.ProjectID},
	})
	catalog, err := result.ExtractServiceCatalog()
	if err != nil {
		return describe(http.MethodPost, identity.ServiceURL("auth", "tokens"), err)
	}
	s.Token = Token{ID: result.Header.Get("X-Subject-Token"), Endpoints: map[string]string{}}
	for _, service := range catalog.Entries {
		for _, endpoint := range service.Endpoints {
			region := s.Credentials.Region
			inRegion := region == "" || region == endpoint.Region || region == endpoint.RegionID
			if endpoint.Interface == "public" && inRegion && s.Token.Endpoints[service.Type] == "" {
				s.Token.Endpoints[service.Type] = endpoint.URL
			}
		}
	}
	return nil
}

// use calls request with the service's URL and a token in hand. A token that
// has expired is replaced at once. After any other failure it is dropped too,
// since its catalog may be what is out of date.
func (s *Session) use(ctx context.Context, service string, request func(endpoint string) error) (err error) {
	reused := s.Token.ID != ""
	if !reused {
		if err := s.logIn(ctx); err != nil {
			return err
		}
	}
	if endpoint := s.Token.Endpoints[service]; endpoint != "" {
		err = request(strings.TrimSuffix(endpoint, "/"))
	} else {
		err = fmt.Errorf("the Keystone catalog has no public %s endpoint for region %q", service, s.Credentials.Region)
	}
	if err != nil {
		s.Token = Token{}
	}
	if reused && webclient.Status(err) == http.StatusUnauthorized {
		return s.use(ctx, service, request)
	}
	return err
}

// call is one request to a service.
type call struct {
	method, url string
	header      map[string]string
	body        pyjson.Value
	// redirect says that the wanted answer is a redirect.
	redirect bool
}

func (s *Session) send(ctx context.Context, client *http.Client, c call) (webclient.Reply, error) {
	options := &gophercloud.RequestOpts{KeepResponseBody: true, MoreHeaders: c.header, OkCodes: []int{200, 201, 202, 204}}
	if c.redirect {
		options.OkCodes = []int{http.StatusFound}
	}
	if !c.body.IsNull() {
		// JSONBody would escape the text again, past the size it was cut to.
		options.RawBody = bytes.NewReader([]byte(c.body.JSON()))
		options.MoreHeaders = map[string]string{"Content-Type": "application/json"}
		maps.Copy(options.MoreHeaders, c.header)
	}
	provider := &gophercloud.ProviderClient{HTTPClient: *client, TokenID: s.Token.ID}
	response, err := provider.Request(ctx, c.method, c.url, options) //nolint:bodyclose // Read closes it
	if err != nil {
		return webclient.Reply{}, describe(c.method, c.url, err)
	}
	reply, err := webclient.Read(response)
	return reply, describe(c.method, c.url, err)
}

// describe leaves out the reply's body, which may repeat the request's secrets.
func describe(method, address string, err error) error {
	if refusal, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		return &webclient.StatusError{Method: method, URL: address, Status: refusal.Actual}
	}
	return webclient.Describe(method, address, err)
}
