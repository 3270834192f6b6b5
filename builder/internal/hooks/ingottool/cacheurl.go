package ingottool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ingot/ingot/internal/fetch/download"
)

// statusNotFound lets a hook tell a missing file from a network fault.
const statusNotFound = 44

// cacheURL is "cache-url [-f] URL DEST": it brings a file on the host up to date.
func cacheURL(args []string) error {
	revalidate := len(args) > 0 && args[0] == "-f"
	if revalidate {
		args = args[1:]
	}
	if len(args) != 2 {
		return errors.New("usage: ingot-tool cache-url [-f] URL DEST")
	}
	request := download.Request{
		URL:        args[0],
		Dest:       args[1],
		Revalidate: revalidate,
		NoRecord:   true, // The destination may be in the image.
		Progress:   download.ProgressLines(os.Stdout, filepath.Base(args[1])),
	}
	fetch := download.Fetch
	if revalidate {
		fetch = fetchAfresh
	}
	changed, err := fetch(context.Background(), request)
	if errors.Is(err, download.ErrNotFound) {
		return statusError{err, statusNotFound}
	}
	if err != nil {
		return err
	}
	if !changed {
		fmt.Println("Using the cached copy of", download.Redact(request.URL))
		return nil
	}
	fmt.Println("Downloaded", download.Redact(request.URL))
	return os.Chmod(request.Dest, downloadMode)
}

// fetchAfresh ignores the cached copy, which stays until the new one is whole.
func fetchAfresh(ctx context.Context, request download.Request) (changed bool, err error) {
	dest := request.Dest
	if err := os.MkdirAll(filepath.Dir(dest), 0o777); err != nil {
		return false, err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dest), ".download.")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(scratch)
	request.Dest = filepath.Join(scratch, "file")
	if _, err := download.Fetch(ctx, request); err != nil {
		return false, err
	}
	return true, os.Rename(request.Dest, dest)
}
