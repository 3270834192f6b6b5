package login

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ingot/ingot/cloud/internal/exchange"
	"github.com/ingot/ingot/internal/testkit/fixture"
)

// form is one way in which people keep their login. URL stands for the server,
// and a file's folder is relative to the current one, which is also the home.
type form struct {
	files map[string]string
	env   string
}

const (
	account = "auth_url: URL/v3, username: u, password: p"
	domains = "user_domain_name: Staff, project_domain_id: d1"
	usual   = "auth: {" + account + ", project_name: demo, " + domains + "}"
)

func lab(text string) form {
	return form{map[string]string{"clouds.yaml": "clouds: {lab: {" + text + "}, other: {}}"}, "CLOUD=lab"}
}

var forms = map[string]form{
	"usual":                      lab(usual),
	"user_id beside a domain":    lab("auth: {auth_url: URL/v3, user_id: 7, password: p, project_id: 42, " + domains + "}"),
	"user's id and name":         lab("auth: {" + account + ", user_id: 7, project_id: 42, " + domains + "}"),
	"Horizon's":                  lab("auth: {" + account + ", project_id: 42, project_name: demo, user_domain_name: Staff}, interface: public, identity_api_version: 3"),
	"domain's id and name":       lab("auth: {" + account + ", project_name: demo, user_domain_id: d2, project_domain_name: P, " + domains + "}"),
	"tenant_name":                lab("auth: {" + account + ", tenant_name: demo, " + domains + "}"),
	"tenant_id":                  lab("auth: {" + account + ", tenant_id: 42, " + domains + "}"),
	"one domain for both":        lab("auth: {" + account + ", project_name: demo, domain_name: Staff}"),
	"default domain":             lab("auth: {" + account + ", project_name: demo, default_domain_name: Staff}"),
	"keys beside auth":           lab("auth: {" + account + "}, project_name: demo, " + domains),
	"hyphens":                    lab("auth: {" + account + ", project-name: demo, user-domain-name: Staff, project-domain-id: d1}, region-name: two"),
	"no version in the URL":      lab("auth: {auth_url: URL, username: u, password: 1234, project_name: demo, " + domains + "}"),
	"application credential":     lab("auth_type: v3applicationcredential, auth: {auth_url: URL/v3, application_credential_id: a, application_credential_secret: s}"),
	"named credential":           lab("auth_type: v3applicationcredential, auth: {auth_url: URL/v3, username: u, user_domain_name: Staff, application_credential_name: a, application_credential_secret: s}"),
	"token":                      lab("auth_type: token, auth: {auth_url: URL/v3, token: t, project_name: demo, project_domain_id: d1}"),
	"trust":                      lab("auth: {" + account + ", user_domain_id: d1, trust_id: t}"),
	"image_endpoint_override":    lab(usual + ", image_endpoint_override: URL/elsewhere"),
	"endpoint_type":              lab(usual + ", endpoint_type: internalURL"),
	"service's own place":        lab(usual + ", region_name: one, image_region_name: two, image_interface: internal"),
	"regions":                    lab(usual + ", regions: [two, one]"),
	"region with values":         lab(usual + ", regions: [{name: two, values: {interface: internal, auth: {username: second}}}, one]"),
	"region in the URL":          lab("region_name: two, auth: {auth_url: 'URL/{region_name}/v3', user_id: 7, password: p, project_id: 42}"),
	"clouds.yml, the only cloud": {map[string]string{".config/openstack/clouds.yml": "clouds: {lab: {" + usual + "}}"}, ""},
	"clouds.json": {map[string]string{
		"clouds.json": `{"clouds": {"lab": {"auth": {"auth_url": "URL/v3", "user_id": "7", "password": "p", "project_id": "42"}}}}`}, "CLOUD=lab"},
	"anchors and a repeated key": {map[string]string{
		"clouds.yaml": "clouds:\n  base: &base {" + usual + "}\n  my-lab: {}\n  my-lab: {<<: *base, region_name: one, region_name: two}"}, "CLOUD=my-lab"},
	"secure.yaml elsewhere": {map[string]string{
		"clouds.yaml": "clouds: {lab: {" + usual + "}}", ".config/openstack/secure.yml": "clouds: {lab: {auth: {password: kept apart}}}"}, "CLOUD=lab"},
	"profile": {map[string]string{
		"clouds.yaml":        "clouds: {lab: {profile: firm, auth: {username: u, password: p, project_name: demo}}}",
		"clouds-public.yaml": "public-clouds: {firm: {regions: [two], auth: {auth_url: URL/v3, " + domains + "}}}"}, "CLOUD=lab"},
	"openrc":                  {nil, "AUTH_URL=URL/v3 USERNAME=u PASSWORD=null TENANT_NAME=demo USER_DOMAIN_NAME=Staff PROJECT_DOMAIN_ID=d1 REGION_NAME=two ENDPOINT_TYPE=internalURL"},
	"openrc with an override": {nil, "AUTH_URL=URL/v3 USER_ID=7 PASSWORD=p PROJECT_ID=42 USER_DOMAIN_NAME=Staff IMAGE_ENDPOINT_OVERRIDE=URL/elsewhere"},
}

// askSDK prints where Glance is for each form, after a login to the mock.
const askSDK = `
import importlib, json, os, sys
from openstack.config import loader
answers = {}
for name, (folder, env) in json.load(sys.stdin).items():
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env, HOME=folder)
    cloud = importlib.reload(loader).OpenStackConfig().get_one()
    found = cloud.get_endpoint_from_catalog("image")
    answers[name] = cloud.get_endpoint("image") or found
json.dump(answers, sys.stdout)
`

// mockKeystone keeps the last login under each first folder of the path.
func mockKeystone(logins map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		base := "http://" + r.Host + "/" + strings.Split(r.URL.Path, "/")[1]
		if r.Method == http.MethodGet {
			version := fmt.Sprintf(`{"id": "v3.14", "status": "stable", "links": [{"rel": "self", "href": "http://%s%s/v3/"}]}`,
				r.Host, strings.TrimSuffix(strings.TrimSuffix(r.URL.Path, "/"), "/v3"))
			fmt.Fprintf(w, `{"versions": {"values": [%s]}}`, version)
			return
		}
		var login any
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &login)
		sorted, _ := json.Marshal(login)
		logins[base] = r.URL.Path + " " + string(sorted)
		var endpoints []string
		for _, place := range [][2]string{{"one", "public"}, {"one", "internal"}, {"two", "public"}, {"two", "internal"}} {
			endpoints = append(endpoints, fmt.Sprintf(`{"region": %q, "region_id": %[1]q, "interface": %q, "url": "%s/%[1]s-%[2]s"}`, place[0], place[1], base))
		}
		w.Header().Set("X-Subject-Token", "token")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"token": {"expires_at": "2999-01-01T00:00:00Z", "catalog": [{"type": "image", "endpoints": [%s]}]}}`, strings.Join(endpoints, ","))
	}
}

func clearVariables(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "")
		}
	}
}

var server = regexp.MustCompile(`\bURL\b`)

func (f form) lay(t *testing.T, url string) (dir string, env map[string]string) {
	dir, env = t.TempDir(), map[string]string{}
	for name, text := range f.files {
		fixture.Check(t, os.MkdirAll(filepath.Dir(dir+"/"+name), 0o700))
		fixture.Check(t, os.WriteFile(dir+"/"+name, []byte(server.ReplaceAllLiteralString(text, url)), 0o600))
	}
	for _, assignment := range strings.Fields(f.env) {
		name, value, _ := strings.Cut(assignment, "=")
		env["OS_"+name] = server.ReplaceAllLiteralString(value, url)
	}
	return dir, env
}

func enter(t *testing.T, dir string, env map[string]string) {
	clearVariables(t)
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	for name, value := range env {
		t.Setenv(name, value)
	}
}

func TestLoginMatchesOpenstacksdk(t *testing.T) {
	logins := map[string]string{}
	keystone := httptest.NewServer(mockKeystone(logins))
	defer keystone.Close()
	question, urls := map[string][2]any{}, map[string]string{}
	for name, f := range forms {
		urls[name] = fmt.Sprintf("%s/form%d", keystone.URL, len(urls))
		dir, env := f.lay(t, urls[name])
		question[name] = [2]any{dir, env}
	}
	input, _ := json.Marshal(question)
	var complaint strings.Builder
	python := exec.Command("/usr/bin/python3", "-B", "-c", askSDK)
	python.Stdin, python.Stderr = strings.NewReader(string(input)), &complaint
	output, err := python.Output()
	if err != nil {
		t.Fatalf("this test needs the package python3-openstacksdk: %v\n%s", err, &complaint)
	}
	var places map[string]string
	fixture.Check(t, json.Unmarshal(output, &places))

	for name, asked := range question {
		t.Run(name, func(t *testing.T) {
			enter(t, asked[0].(string), asked[1].(map[string]string))
			want := logins[urls[name]]
			delete(logins, urls[name])
			session, err := Open(t.Context(), "", exchange.Policy{Attempts: 1})
			fixture.Check(t, err)
			if got := logins[urls[name]]; got != want {
				t.Errorf("the login is\n%s\nand openstacksdk's is\n%s", got, want)
			}
			glance, err := session.Glance()
			fixture.Check(t, err)
			if glance.Endpoint != places[name]+"/" {
				t.Errorf("Glance is at %s, and for openstacksdk at %s", glance.Endpoint, places[name])
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for want, f := range map[string]form{
		"auth_type v3oidcpassword is not supported": lab(usual + ", auth_type: v3oidcpassword"),
		"add auth_url": lab("profile: ovh, auth: {username: u}"),
		"password is missing; set it, or OS_PASSWORD": lab("auth: {auth_url: URL, username: u}"),
		"clouds.yaml: yaml: ":                         lab("auth: ["),
		"cacert: open absent.pem":                     lab(usual + ", cacert: absent.pem"),
		"clouds.yaml has: lab, other":                 {lab(usual).files, "CLOUD=Lab"},
	} {
		t.Run(want, func(t *testing.T) {
			dir, env := f.lay(t, "http://127.0.0.1:1")
			enter(t, dir, env)
			_, err := Open(t.Context(), "", exchange.Policy{Attempts: 1})
			fixture.Mentions(t, fmt.Sprint(err), want)
		})
	}
}
