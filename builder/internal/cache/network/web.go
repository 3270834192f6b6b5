package network

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/internal/fetch/asimage"
	"github.com/ingot/ingot/internal/fetch/retry"
)

// web pins down a plain GET by curl or wget.
type web struct{}

func (web) claim(step *Step, connection chroot.Connection) (requests []request, claimed bool) {
	client, known := tools[path.Base(connection.Command[0])]
	for _, name := range client.settings {
		known = known && asimage.Glob(step.Image, "/root/"+name, "/home/*/"+name) == nil
	}
	urls, shape, plain := client.parse(connection.Command[1:])
	if !known || !plain {
		return nil, false
	}
	for _, url := range urls {
		r := newWebRequest(step, url)
		r.NoRedirects, r.Header, r.Access.Insecure, r.Access.CAFile = shape.NoRedirects, shape.Header, shape.Access.Insecure, shape.Access.CAFile
		r.Access.User, r.Access.Password = cmp.Or(shape.Access.User, r.Access.User), cmp.Or(shape.Access.Password, r.Access.Password)
		requests = append(requests, r)
	}
	return requests, true
}

func newWebRequest(step *Step, url string) request {
	r := request{question: question{Probe: webProbe}, Access: web{}.configured(step, url)}
	r.URL = r.Access.TakeLogin(url)
	return r
}

func (web) configured(step *Step, url string) (access asimage.Access) {
	access.FindLogin(asimage.File(step.Image, "/root/.netrc"), url)
	return access
}

// digest is a strong validator if the server gives one, and else the content's hash.
func (web) digest(ctx context.Context, client *asimage.Client, r request) (string, error) {
	hash := sha256.New()
	err := client.Do(ctx, r.URL, func(response *http.Response) (err error) {
		status, tag := response.StatusCode, response.Header.Get("ETag")
		fmt.Fprintln(hash, status, response.Header.Get("Location"))
		switch {
		case status >= http.StatusBadRequest && status != http.StatusNotFound && status != http.StatusGone:
			return retry.Status(status, response.Header)
		case status == http.StatusOK && strings.HasPrefix(tag, `"`):
			// A tag holds for one resource, and a redirect may lead to another next time.
			_, err = fmt.Fprintln(hash, tag, path.Base(response.Request.URL.Path))
		default:
			_, err = io.Copy(hash, response.Body)
		}
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
