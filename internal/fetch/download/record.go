package download

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"
)

const recordVersion = 1

// record is what the server said of a file. An unreadable one is ignored.
type record struct {
	Version  int       `json:"version"`
	Source   string    `json:"source"` // a hash, because a URL may hold a token
	ETag     string    `json:"etag,omitempty"`
	Modified time.Time `json:"modified,omitzero"`
	File     string    `json:"file,omitempty"` // stamp of the file described
}

func readRecord(path string) (record, bool) {
	var r record
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &r) != nil || r.Version != recordVersion {
		return record{}, false
	}
	return r, true
}

func (r record) write(path string) error {
	r.Version = recordVersion
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	os.Remove(path) // never write through a link
	return os.WriteFile(path, data, 0o644)
}

// validator is the value for If-Range, which allows no weak ETag.
func (r record) validator() string {
	switch {
	case r.Source == "":
		return ""
	case r.ETag != "" && !strings.HasPrefix(r.ETag, "W/"):
		return r.ETag
	case !r.Modified.IsZero():
		return r.Modified.UTC().Format(http.TimeFormat)
	}
	return ""
}

func stamp(info fs.FileInfo) string {
	return fmt.Sprintf("%d@%d", info.Size(), info.ModTime().UnixNano())
}

func (t *transfer) sourceID() string {
	public := *t.url
	public.User = nil
	return fmt.Sprintf("%x", sha256.Sum256([]byte(public.String())))
}

// partValidator is empty unless the part file can be resumed.
func (t *transfer) partValidator() string {
	r, ok := readRecord(t.sibling("part.json"))
	if !ok || t.url == nil || r.Source != t.sourceID() {
		return ""
	}
	return r.validator()
}
