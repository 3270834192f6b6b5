package login

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingot/ingot/cloud/internal/exchange"
)

// The server is a mock of Keystone that records the login; the slow tests use a real one.
func TestSettings(t *testing.T) {
	var body string
	keystone := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		if body = string(data); strings.Contains(body, "wrong") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"token": {"catalog": []}}`)
	}))
	keystone.Config.ErrorLog = log.New(io.Discard, "", 0)
	keystone.StartTLS()
	defer keystone.Close()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"ca":          string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: keystone.Certificate().Raw})),
		"clouds.yaml": "\ufeffclouds:\r\n  lab:\r\n    auth: {auth_url: '" + keystone.URL + "/v3', user_id: from-file}\r\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const user = "USERNAME=u,PASSWORD=p,PROJECT_NAME=demo,"
	for variables, want := range map[string]string{
		user + "USER_DOMAIN_NAME=Staff\r,PROJECT_DOMAIN_ID=d1":               `"domain":{"name":"Staff"},"name":"u","password":"p"}}},"scope":{"project":{"domain":{"id":"d1"},"name":"demo"}}`,
		user + "PROJECT_ID=42":                                               `"scope":{"project":{"id":"42"}}`,
		user + "APPLICATION_CREDENTIAL_ID=a,APPLICATION_CREDENTIAL_SECRET=s": `{"id":"a","secret":"s"},"methods":["application_credential"]}}}`,
		"CLOUD=lab,PASSWORD=p":                                               `"id":"from-file","password":"p"`,
		"CLOUD=other":                                                        `cloud "other" not found`,
		user + "PASSWORD=wrong":                                              "refused the login",
		user + "CACERT=":                                                     "name its CA",
		user + "CACERT=,INSECURE=true":                                       `"name":"u"`,
		"AUTH_URL=,CLIENT_CONFIG_FILE=":                                      "source an openrc file",
	} {
		t.Run(variables, func(t *testing.T) {
			clearVariables(t)
			common := []string{"AUTH_URL=" + keystone.URL + "/v3", "CACERT=" + dir + "/ca", "CLIENT_CONFIG_FILE=" + dir + "/clouds.yaml"}
			for _, variable := range append(common, strings.Split(variables, ",")...) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("OS_"+name, value)
			}
			body = ""
			if _, err := Open(t.Context(), "", exchange.Policy{}); !strings.Contains(fmt.Sprint(body, err), want) {
				t.Errorf("got %s %v, want %s", body, err, want)
			}
		})
	}
}
