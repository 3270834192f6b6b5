package login

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/ingot/ingot/internal/text/textfile"
)

// settings are an entry with the environment's part in it, and its region chosen.
type settings struct {
	entry
	environment entry
	region      string
	// source tells the user where to correct them.
	source string
}

func readSettings(cloudName string) (s settings, err error) {
	s.source = "the OS_* variables"
	if s.environment, err = fromEnvironment(); err != nil {
		return s, err
	}
	if cloudName = cmp.Or(strings.TrimSpace(cloudName), variable("CLOUD")); cloudName == "" && variable("AUTH_URL") != "" {
		s.entry, s.region = s.environment, s.environment.Region.first()
		return s, nil
	}
	s.source = "clouds.yaml"
	all, err := findFiles()
	if err != nil {
		return s, err
	}
	if names := all.names(); cloudName == "" && len(names) == 1 {
		cloudName = names[0]
	} else if cloudName == "" {
		s.source = "the OS_* variables"
		return s, errors.New("OS_AUTH_URL is not set; source an openrc file, or name a cloud with --os-cloud")
	}
	s.source = fmt.Sprintf("cloud %q in %s", cloudName, cmp.Or(all[0].path, "clouds.yaml"))
	if s.entry, err = all.entry(cloudName); err != nil {
		return s, err
	}
	s.region = cmp.Or(s.environment.Region.first(), s.Region.first(), s.Regions.first())
	if at := slices.IndexFunc(s.Regions, func(r region) bool { return r.Name == s.region }); at >= 0 {
		err = s.add(&s.Regions[at].Values)
	}
	return s, err
}

// authOptions leaves out what gophercloud would refuse as said twice, such as a user's id and domain.
func (s *settings) authOptions() (gophercloud.AuthOptions, error) {
	c := s.credentials()
	c.complete(s.environment.Beside)
	o := gophercloud.AuthOptions{IdentityEndpoint: strings.ReplaceAll(c.URL, "{region_name}", s.region), AllowReauth: true}
	switch {
	case c.URL == "" && s.Profile != "":
		return o, fmt.Errorf("the profile %q is not in a clouds-public.yaml, and Ingot has no vendors' profiles of its own; add auth_url", s.Profile)
	case c.URL == "":
		return o, errors.New("auth_url is missing")
	}
	if o.UserID = c.UserID; c.UserID == "" {
		o.Username = c.Username
		o.DomainID, o.DomainName = c.domain(c.UserDomainID, c.UserDomainName)
	}
	o.Scope, o.TenantID, o.TenantName = c.scope(), c.ProjectID, c.ProjectName // the last two are for Keystone v2
	switch kind := strings.ToLower(s.AuthType); {
	case kind == "v3applicationcredential", c.ApplicationSecret != "" && (kind == "" || c.Password == ""):
		// The credential has its own scope, and Keystone refuses a second one.
		o.Scope, o.TenantID, o.TenantName = nil, "", ""
		o.ApplicationCredentialID, o.ApplicationCredentialName, o.ApplicationCredentialSecret = c.ApplicationID, c.ApplicationName, c.ApplicationSecret
		return o, require(c.ApplicationSecret, "application_credential_secret")
	case slices.Contains([]string{"token", "v2token", "v3token"}, kind), c.Token != "" && c.Password == "":
		o.TokenID, o.AllowReauth = c.Token, false
		o.UserID, o.Username, o.DomainID, o.DomainName = "", "", "", ""
		return o, require(c.Token, "token")
	case slices.Contains([]string{"", "password", "v2password", "v3password", "v3totp", "v3multifactor"}, kind):
		o.Password, o.Passcode = c.Password, c.Passcode
		return o, cmp.Or(require(c.UserID+c.Username, "username"), require(c.Password+c.Passcode, "password"))
	}
	return o, fmt.Errorf("auth_type %s is not supported; make a login for Ingot with: openstack application credential create", s.AuthType)
}

func require(value, key string) error {
	if value == "" {
		return fmt.Errorf("%s is missing; set it, or OS_%s", key, strings.ToUpper(key))
	}
	return nil
}

// domain returns the first id or name that is set, never both.
func (c credentials) domain(ownID, ownName string) (id, name string) {
	for _, pair := range [][2]string{{ownID, ownName}, {c.DomainID, c.DomainName}, {c.DefaultDomainID, c.DefaultDomainName}} {
		if pair[0] != "" {
			return pair[0], ""
		}
		if pair[1] != "" {
			return "", pair[1]
		}
	}
	return "default", ""
}

func (c credentials) scope() *gophercloud.AuthScope {
	switch {
	case c.TrustID != "":
		return &gophercloud.AuthScope{TrustID: c.TrustID}
	case c.ProjectID != "":
		return &gophercloud.AuthScope{ProjectID: c.ProjectID}
	case c.ProjectName != "":
		id, name := c.domain(c.ProjectDomainID, c.ProjectDomainName)
		return &gophercloud.AuthScope{ProjectName: c.ProjectName, DomainID: id, DomainName: name}
	}
	return &gophercloud.AuthScope{}
}

// service says where a service is: at override, or else in the catalog.
func (s *settings) service(kind string) (override string, inCatalog gophercloud.EndpointOpts) {
	own := func(key string) string { return cmp.Or(s.environment.ofService(kind, key), s.ofService(kind, key)) }
	availability := strings.TrimSuffix(cmp.Or(own("interface"), s.environment.Interface, s.Interface, "public"), "URL")
	return cmp.Or(own("endpoint_override"), own("endpoint")), gophercloud.EndpointOpts{
		Type: cmp.Or(own("service_type"), kind), Name: own("service_name"),
		Region: cmp.Or(own("region_name"), s.region), Availability: gophercloud.Availability(availability),
	}
}

// truth reads a truth value of YAML 1.1 or of a shell script.
func truth(text string) (value, is bool) {
	text = strings.ToLower(text)
	value = slices.Contains([]string{"true", "yes", "on", "1", "t"}, text)
	return value, value || slices.Contains([]string{"false", "no", "off", "0", "f"}, text)
}

func (s *settings) tlsConfig() (*tls.Config, error) {
	insecure, _ := truth(cmp.Or(s.Insecure, s.environment.Insecure))
	caFile := cmp.Or(s.environment.CACert, s.CACert)
	if verify, is := truth(s.Verify); is {
		insecure = insecure || !verify
	} else {
		caFile = cmp.Or(caFile, s.Verify)
	}
	config := &tls.Config{InsecureSkipVerify: insecure}
	if caFile != "" && !insecure {
		text, err := textfile.Read(expandHome(caFile))
		if err != nil {
			return nil, fmt.Errorf("cacert: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("cacert: %s holds no certificate in PEM form", caFile)
		}
	}
	if cert := cmp.Or(s.environment.Cert, s.Cert); cert != "" {
		pair, err := tls.LoadX509KeyPair(expandHome(cert), expandHome(cmp.Or(s.environment.Key, s.Key, cert)))
		if err != nil {
			return nil, fmt.Errorf("cert and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func expandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		home, _ := os.UserHomeDir()
		return home + "/" + rest
	}
	return path
}
