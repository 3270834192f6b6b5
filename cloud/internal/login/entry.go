package login

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// entry is one cloud of clouds.yaml. Decoding another layer into it replaces
// only the keys which that layer has.
type entry struct {
	Auth credentials `yaml:"auth"`
	// The keys of auth are also read beside it, which is where the OS_* variables land.
	Beside   credentials `yaml:",inline"`
	AuthType string      `yaml:"auth_type"`
	Profile  string      `yaml:"profile"`

	Region    regions `yaml:"region_name"`
	Regions   regions `yaml:"regions"`
	Interface string  `yaml:"interface"`

	// Verify is a truth value, or the file of a CA.
	Verify   string `yaml:"verify"`
	Insecure string `yaml:"insecure"`
	CACert   string `yaml:"cacert"`
	Cert     string `yaml:"cert"`
	Key      string `yaml:"key"`

	// Others holds keys that start with a service's type, such as image_interface.
	Others map[string]yaml.Node `yaml:",inline"`
}

type credentials struct {
	URL string `yaml:"auth_url"`

	UserID   string `yaml:"user_id"`
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	Passcode string `yaml:"passcode"`
	Token    string `yaml:"token"`

	ApplicationID     string `yaml:"application_credential_id"`
	ApplicationName   string `yaml:"application_credential_name"`
	ApplicationSecret string `yaml:"application_credential_secret"`

	ProjectID   string `yaml:"project_id"`
	ProjectName string `yaml:"project_name"`
	TrustID     string `yaml:"trust_id"`

	UserDomainID      string `yaml:"user_domain_id"`
	UserDomainName    string `yaml:"user_domain_name"`
	ProjectDomainID   string `yaml:"project_domain_id"`
	ProjectDomainName string `yaml:"project_domain_name"`
	DomainID          string `yaml:"domain_id"`
	DomainName        string `yaml:"domain_name"`
	DefaultDomainID   string `yaml:"default_domain_id"`
	DefaultDomainName string `yaml:"default_domain_name"`
}

// groups lists the fields by what they say together, such as who the user is.
func (c *credentials) groups() [][]*string {
	return [][]*string{
		{&c.URL}, {&c.UserID, &c.Username}, {&c.Password, &c.Token, &c.ApplicationSecret}, {&c.Passcode},
		{&c.ApplicationID, &c.ApplicationName}, {&c.ProjectID, &c.ProjectName, &c.TrustID},
		{&c.UserDomainID, &c.UserDomainName, &c.ProjectDomainID, &c.ProjectDomainName, &c.DomainID, &c.DomainName, &c.DefaultDomainID, &c.DefaultDomainName},
	}
}

// credentials joins auth and the keys beside it.
func (e *entry) credentials() credentials {
	joined := e.Auth
	beside := slices.Concat(e.Beside.groups()...)
	for i, field := range slices.Concat(joined.groups()...) {
		*field = cmp.Or(*field, *beside[i])
	}
	return joined
}

// complete takes from other the groups of which c says nothing. Half a group
// from each would let a forgotten openrc file change the user or the project.
func (c *credentials) complete(other credentials) {
	theirs := other.groups()
	for i, group := range c.groups() {
		if !slices.ContainsFunc(group, func(field *string) bool { return *field != "" }) {
			for j, field := range group {
				*field = *theirs[i][j]
			}
		}
	}
}

func (e *entry) ofService(kind, key string) string { return e.Others[kind+"_"+key].Value }

type region struct {
	Name string `yaml:"name"`
	// Values is a layer of settings for this region alone.
	Values yaml.Node `yaml:"values"`
}

// regions is a list of names or of regions, or names between commas.
type regions []region

func (r *regions) UnmarshalYAML(node *yaml.Node) error {
	*r = nil
	if node.Kind == yaml.ScalarNode {
		for name := range strings.SplitSeq(node.Value, ",") {
			*r = append(*r, region{Name: name})
		}
	}
	for _, item := range node.Content {
		next := region{Name: item.Value}
		if item.Kind != yaml.ScalarNode {
			if err := item.Decode(&next); err != nil {
				return err
			}
		}
		*r = append(*r, next)
	}
	return nil
}

func (r regions) first() string {
	if len(r) == 0 {
		return ""
	}
	return r[0].Name
}

// olderKeys are the names that the client still takes.
var olderKeys = map[string]string{
	"tenant_id": "project_id", "tenant_name": "project_name", "user_name": "username", "auth_token": "token",
	"auth_plugin": "auth_type", "cloud": "profile", "default_domain": "default_domain_id",
}

// normalize gives each key of an entry its one spelling. A present name wins
// over an older one, and of two equal keys the later wins, as in PyYAML.
func normalize(node *yaml.Node, seen map[*yaml.Node]bool) {
	if node == nil || seen[node] {
		return
	}
	seen[node] = true
	normalize(node.Alias, seen)
	for _, child := range node.Content {
		normalize(child, seen)
	}
	if node.Kind != yaml.MappingNode {
		return
	}
	var older, present []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		key.Value = strings.ReplaceAll(key.Value, "-", "_")
		if service, found := strings.CutSuffix(key.Value, "endpoint_type"); found {
			key.Value = service + "interface"
		}
		if name := olderKeys[key.Value]; name != "" {
			key.Value, older = name, append(older, pair...)
		} else {
			present = append(present, pair...)
		}
	}
	node.Content = append(older, present...)
	keepLast(node)
}

func keepLast(mapping *yaml.Node) {
	place := map[string]int{}
	var kept []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if at, repeated := place[pair[0].Value]; repeated {
			kept[at+1] = pair[1]
		} else {
			place[pair[0].Value], kept = len(kept), append(kept, pair...)
		}
	}
	mapping.Content = kept
}

// add lays a mapping of settings over the entry.
func (e *entry) add(layer *yaml.Node) error {
	if layer.IsZero() {
		return nil
	}
	normalize(layer, map[*yaml.Node]bool{})
	return layer.Decode(e)
}
