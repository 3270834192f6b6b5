package stepregistry

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/ingot/ingot/internal/store/snapshot"
	"github.com/ingot/ingot/internal/store/stepstore"
	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/registry"
)

// behind returns the address of a real registry, to which requests go unless gate answers them.
func behind(t *testing.T, gate func(http.ResponseWriter, *http.Request) (answered bool)) string {
	t.Parallel()
	server := registry.Start(t)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: server.Host})
	proxy.Transport = server.Client.Transport
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.SetBasicAuth(registry.User, registry.Password)
		if !gate(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front.Listener.Addr().String() + "/steps"
}

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"errors": []map[string]string{{"code": code}}})
	return true
}

// pushAndPull also asks for a key that was never pushed.
func pushAndPull(t *testing.T, address string) error {
	draft, err := stepstore.In(t.TempDir()).Create()
	fixture.Check(t, err)
	defer draft.Discard()
	file, err := draft.Commit(stepstore.Record{Key: "pushed"}, &snapshot.Diff{})
	fixture.Check(t, err)
	to, err := Parse(address)
	fixture.Check(t, err)
	if _, err := to.Push(t.Context(), file); err != nil {
		return err
	}
	from, _ := Parse(address)
	for _, key := range []string{"pushed", "absent"} {
		pulled, err := from.Pull(t.Context(), key, func(*stepstore.Record) bool { return true }, stepstore.In(t.TempDir()))
		if err != nil || (pulled != nil) != (key == "pushed") {
			return fmt.Errorf("the key %s gave %v and %w", key, pulled, err)
		}
	}
	return nil
}

func TestTheRightToListTagsIsNotNeeded(t *testing.T) {
	t.Parallel()
	for status, code := range map[int]string{401: "UNAUTHORIZED", 403: "DENIED", 404: "NOT_FOUND", 405: "UNSUPPORTED"} {
		t.Run(code, func(t *testing.T) {
			fixture.Check(t, pushAndPull(t, behind(t, func(w http.ResponseWriter, r *http.Request) bool {
				return strings.HasSuffix(r.URL.Path, "/tags/list") && refuse(w, status, code)
			})))
		})
	}
}

func TestABusyRegistryIsAskedAgain(t *testing.T) {
	var refused sync.Map
	fixture.Check(t, pushAndPull(t, behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		// The first request of each method is refused.
		if _, again := refused.LoadOrStore(r.Method, true); again {
			return false
		}
		w.Header().Set("Retry-After", "0")
		return refuse(w, http.StatusTooManyRequests, "TOOMANYREQUESTS")
	})))
}

func TestASilentRegistryIsGivenUp(t *testing.T) {
	err := pushAndPull(t, behind(t, func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	}))
	fixture.Mentions(t, fmt.Sprint(err), "silent for 8s")
}
