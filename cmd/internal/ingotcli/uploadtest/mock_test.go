package uploadtest

import (
	"crypto/md5"
	"crypto/sha512"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	password = "right password"
	project  = "our-project"
)

// image is Glance's own shape: fields and free properties in one object.
type image map[string]any

// mock stands in for Keystone and Glance, over TLS. It lists one image a page.
type mock struct {
	*httptest.Server
	mu     sync.Mutex
	images []image // newest first
	// before may answer a request itself, and then returns true.
	before func(w http.ResponseWriter, r *http.Request) bool
	// importing changes an image each time it is read while the cloud imports or saves it.
	importing func(image)
	taskError string
	routes    *http.ServeMux
}

func newMock(t *testing.T) *mock {
	m := &mock{routes: http.NewServeMux(), importing: func(i image) { i["status"] = "active" }}
	m.route()
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		before := m.before
		m.mu.Unlock()
		if before == nil || !before(w, r) {
			m.routes.ServeHTTP(w, r)
		}
	}))
	m.Config.ErrorLog = log.New(io.Discard, "", 0)
	m.StartTLS()
	t.Cleanup(m.Close)

	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
	t.Chdir(t.TempDir())
	write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.Certificate().Raw})))
	ca, _ := filepath.Abs("ca.pem")
	for name, value := range map[string]string{"AUTH_URL": m.URL + "/v3", "USERNAME": "me", "PASSWORD": password, "PROJECT_NAME": "ours", "CACERT": ca} {
		t.Setenv("OS_"+name, value)
	}
	return m
}

// fail has the first few requests of a method, whose path ends so, answered by fault.
func (m *mock) fail(times int, method, suffix string, fault http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	earlier := m.before
	m.before = func(w http.ResponseWriter, r *http.Request) bool {
		m.mu.Lock()
		due := times > 0 && r.Method == method && strings.HasSuffix(r.URL.Path, suffix)
		if due {
			times--
		}
		m.mu.Unlock()
		if due {
			fault(w, r)
		}
		return due || earlier != nil && earlier(w, r)
	}
}

func (m *mock) all() []image {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.images)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// handle finds the image that the path names, once the body has arrived.
func (m *mock) handle(pattern string, handler func(w http.ResponseWriter, r *http.Request, body []byte, i image)) {
	m.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		m.mu.Lock()
		defer m.mu.Unlock()
		switch at := m.index(r.PathValue("id")); {
		case err != nil:
			w.WriteHeader(http.StatusBadRequest)
		case at >= 0:
			handler(w, r, body, m.images[at])
		case r.PathValue("id") == "":
			handler(w, r, body, nil)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	})
}

func (m *mock) index(id string) int {
	return slices.IndexFunc(m.images, func(i image) bool { return i["id"] == id })
}

func store(i image, content []byte, status string) image {
	i["status"], i["size"], i["checksum"] = status, len(content), fmt.Sprintf("%x", md5.Sum(content))
	i["os_hash_algo"], i["os_hash_value"] = "sha512", fmt.Sprintf("%x", sha512.Sum512(content))
	return i
}

func (m *mock) route() {
	m.handle("POST /v3/auth/tokens", m.logIn)
	m.handle("GET /v2/images", m.list)
	m.handle("GET /{$}", func(w http.ResponseWriter, _ *http.Request, _ []byte, _ image) {
		reply(w, http.StatusMultipleChoices, json.RawMessage(`{"versions": [{"id": "v2.15", "status": "CURRENT"}]}`))
	})
	m.handle("GET /v2/info/import", func(w http.ResponseWriter, _ *http.Request, _ []byte, _ image) {
		reply(w, http.StatusOK, json.RawMessage(`{"import-methods": {"value": ["glance-direct"]}}`))
	})
	m.handle("GET /v2/info/stores", func(w http.ResponseWriter, _ *http.Request, _ []byte, _ image) {
		reply(w, http.StatusOK, json.RawMessage(`{"stores": [{"id": "ceph", "default": "true"}, {"id": "edge"}]}`))
	})
	m.handle("POST /v2/images", func(w http.ResponseWriter, _ *http.Request, body []byte, _ image) {
		made := image{"status": "queued", "owner": project, "visibility": "shared"}
		_ = json.Unmarshal(body, &made)
		m.images = slices.Insert(m.images, 0, made)
		reply(w, http.StatusCreated, made)
	})
	m.handle("GET /v2/images/{id}", func(w http.ResponseWriter, _ *http.Request, _ []byte, i image) {
		reply(w, http.StatusOK, i)
		if i["status"] == "importing" || i["status"] == "saving" && i["size"] != nil {
			m.importing(i)
		}
	})
	m.handle("GET /v2/images/{id}/tasks", func(w http.ResponseWriter, _ *http.Request, _ []byte, _ image) {
		task := map[string]string{"status": "processing"}
		if m.taskError != "" {
			task = map[string]string{"status": "failure", "message": m.taskError}
		}
		reply(w, http.StatusOK, map[string]any{"tasks": []any{task}})
	})
	m.handle("PATCH /v2/images/{id}", func(w http.ResponseWriter, _ *http.Request, body []byte, i image) {
		var changes []struct {
			Path  string
			Value any
		}
		_ = json.Unmarshal(body, &changes)
		for _, change := range changes {
			i[change.Path[1:]] = change.Value
		}
		reply(w, http.StatusOK, i)
	})
	m.handle("DELETE /v2/images/{id}", func(w http.ResponseWriter, r *http.Request, _ []byte, _ image) {
		at := m.index(r.PathValue("id"))
		m.images = slices.Delete(m.images, at, at+1)
		w.WriteHeader(http.StatusNoContent)
	})
	for path, status := range map[string]string{"file": "active", "stage": "uploading"} {
		m.handle("PUT /v2/images/{id}/"+path, func(w http.ResponseWriter, r *http.Request, body []byte, i image) {
			store(i, body, status)["stores"] = r.Header.Get("X-Image-Meta-Store")
			w.WriteHeader(http.StatusNoContent)
		})
	}
	m.handle("POST /v2/images/{id}/import", func(w http.ResponseWriter, _ *http.Request, body []byte, i image) {
		var request struct{ Stores []string }
		_ = json.Unmarshal(body, &request)
		i["status"], i["stores"] = "importing", strings.Join(request.Stores, ",")
		w.WriteHeader(http.StatusAccepted)
	})
}

func (m *mock) logIn(w http.ResponseWriter, _ *http.Request, body []byte, _ image) {
	if !strings.Contains(string(body), `"`+password+`"`) {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	w.Header().Set("X-Subject-Token", "token")
	reply(w, http.StatusCreated, json.RawMessage(fmt.Sprintf(`{"token": {"project": {"id": %q},
		"catalog": [{"type": "image", "endpoints": [{"interface": "public", "url": %q}]}]}}`, project, m.URL)))
}

func (m *mock) list(w http.ResponseWriter, r *http.Request, _ []byte, _ image) {
	query := r.URL.Query()
	name, _ := strings.CutPrefix(query.Get("name"), "eq:")
	page := map[string]any{"images": []image{}}
	for _, i := range m.images[m.index(query.Get("marker"))+1:] {
		if (name == "" || strings.EqualFold(i["name"].(string), name)) && (i["os_hidden"] == true) == query.Has("os_hidden") {
			query.Set("marker", i["id"].(string))
			page["images"], page["next"] = []image{i}, "/v2/images?"+query.Encode()
			break
		}
	}
	reply(w, http.StatusOK, page)
}
