package asimage

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheWayToAServer(t *testing.T) {
	answering := func(name string) *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, name) }))
		t.Cleanup(server.Close)
		return server
	}
	address := strings.Replace(answering("server").URL, "127.0.0.1", "files.invalid", 1)
	byVariable, bySetting := answering("the variable's proxy").URL, answering("the setting's proxy").URL
	image := fstest.MapFS{"etc/hosts": {Data: []byte("127.0.0.1 other.invalid files.invalid\n")}}
	for _, c := range []struct {
		env           map[string]string
		setting, want string
	}{
		{nil, "", "server"},
		{map[string]string{"http_proxy": byVariable}, "", "the variable's proxy"},
		{map[string]string{"http_proxy": byVariable, "no_proxy": ".invalid"}, "", "server"},
		{map[string]string{"http_proxy": byVariable}, bySetting, "the setting's proxy"},
		{map[string]string{"http_proxy": byVariable}, Direct, "server"},
	} {
		client := Client{Image: image, Env: c.env, Access: Access{Proxy: c.setting}}
		if got, err := client.Bytes(t.Context(), address); string(got) != c.want {
			t.Errorf("%+v: the answer is %q (%v)", c, got, err)
		}
	}
}
