package glance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imageimport"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"github.com/ingot/ingot/cloud/internal/exchange"
	"github.com/ingot/ingot/internal/fetch/pace"
	"github.com/ingot/ingot/internal/fetch/retry"
)

// send puts the file at an image's "file" or "stage", and gives up when the cloud
// stops taking it. With unsure, the cloud got every byte and may yet store them:
// a proxy answers 504 while Glance is still writing to a slow store.
func (u *uploader) send(ctx context.Context, id, place string, p *part) (unsure bool, err error) {
	headers := map[string]string{"Content-Type": "application/octet-stream"}
	if place == "file" && len(u.Stores) > 0 {
		headers["X-Image-Meta-Store"] = u.Stores[0]
	}
	report := p.reporter("uploading")
	var sent atomic.Bool
	err = retry.Policy{Stall: pace.Cloud.Stall}.Watch(ctx, func(ctx context.Context, watchdog retry.Watchdog) error {
		content := p.reader(ctx, func(done int64) {
			// Storing the last bytes can take long, and has the client's limit.
			if watchdog.Moved(); done == p.Size() {
				watchdog.Stop()
				sent.Store(true)
			}
			report(done)
		})
		_, err := u.client.Put(ctx, u.client.ServiceURL("images", id, place), content, nil, //nolint:bodyclose // gophercloud closes it
			&gophercloud.RequestOpts{MoreHeaders: headers, OkCodes: []int{http.StatusNoContent}})
		return err
	})
	return err != nil && sent.Load() && retry.MayPass(exchange.Explain(err)), err
}

// await reads an image until it is no longer busy.
func (u *uploader) await(ctx context.Context, id, what string, limit time.Duration, busy func(*images.Image) bool) (*images.Image, error) {
	end := time.After(limit)
	for pause, first := pace.Cloud.Poll/4, true; ; pause, first = min(2*pause, 4*pace.Cloud.Poll), false {
		image, err := u.get(ctx, id)
		if err != nil || !busy(image) {
			return image, err
		}
		if first {
			u.Notice("waiting for the cloud to " + what)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-end:
			return nil, fmt.Errorf("the image is still %s after %v; ask the cloud's operator", image.Status, limit)
		case <-time.After(pause):
		}
	}
}

func (u *uploader) put(ctx context.Context, id string, p *part) (*images.Image, error) {
	unsure, sendErr := u.send(ctx, id, "file", p)
	if sendErr != nil && !unsure {
		return nil, sendErr
	}
	image, err := u.await(ctx, id, "save "+p.Path, pace.Cloud.ImportLimit, func(image *images.Image) bool {
		return image.Status == images.ImageStatusSaving
	})
	if err == nil && image.Status != images.ImageStatusActive {
		err = cmp.Or(sendErr, fmt.Errorf("the cloud took the data, but the image is %s and not active", image.Status))
	}
	return image, err
}

func (u *uploader) get(ctx context.Context, id string) (image *images.Image, err error) {
	err = u.retry(ctx, func() (err error) {
		image, err = images.Get(ctx, u.client, id).Extract()
		return err
	})
	return image, err
}

func (u *uploader) checkImport(ctx context.Context) error {
	if !u.Import {
		return nil
	}
	return u.retry(ctx, func() error {
		info, err := imageimport.Get(ctx, u.client).Extract()
		if gophercloud.ResponseCodeIs(err, http.StatusNotFound) ||
			err == nil && !slices.Contains(info.ImportMethods.Value, string(imageimport.GlanceDirectMethod)) {
			return errors.New("this cloud does not offer the import method glance-direct; leave out --import")
		}
		return err
	})
}

const statusUploading images.ImageStatus = "uploading"

func (u *uploader) stage(ctx context.Context, id string, p *part) error {
	unsure, sendErr := u.send(ctx, id, "stage", p)
	if !unsure {
		return sendErr
	}
	// Glance notes the size once all is staged. Old releases never do, hence the shorter wait.
	image, err := u.await(ctx, id, "stage "+p.Path, 5*pace.Cloud.Stall, func(image *images.Image) bool {
		return image.Status == statusUploading && image.SizeBytes != p.Size()
	})
	if err != nil || image.Status != statusUploading {
		return sendErr
	}
	return nil
}

// importRequest adds the stores, which gophercloud's own type lacks.
type importRequest struct{ stores []string }

func (r importRequest) ToImportCreateMap() (map[string]any, error) {
	body, err := imageimport.CreateOpts{Name: imageimport.GlanceDirectMethod}.ToImportCreateMap()
	if err == nil && len(r.stores) > 0 {
		body["stores"] = r.stores
	}
	return body, err
}

func (u *uploader) stageAndImport(ctx context.Context, id string, p *part) (*images.Image, error) {
	if err := u.stage(ctx, id, p); err != nil {
		return nil, err
	}
	if err := imageimport.Create(ctx, u.client, id, importRequest{u.Stores}).Err; err != nil {
		// Perhaps only the answer was lost.
		if image, _ := u.get(ctx, id); image == nil || image.Status != images.ImageStatusImporting && image.Status != images.ImageStatusActive {
			return nil, err
		}
	}
	var failure string
	image, err := u.await(ctx, id, "import "+p.Path, pace.Cloud.ImportLimit, func(image *images.Image) bool {
		if image.Status == images.ImageStatusActive {
			return false
		}
		failure = u.importFailure(ctx, image)
		return failure == ""
	})
	if failure != "" {
		return nil, errors.New("the import failed: " + failure)
	}
	return image, err
}

// importFailure is empty while there is hope. A failed import mostly returns the
// image to queued, but one that fails early leaves its status as it was.
func (u *uploader) importFailure(ctx context.Context, image *images.Image) string {
	var answer struct {
		Tasks []struct{ Status, Message string }
	}
	// This needs version 2.12 of the API.
	if _, err := u.client.Get(ctx, u.client.ServiceURL("images", image.ID, "tasks"), &answer, nil); err == nil { //nolint:bodyclose // gophercloud closes it
		for _, task := range answer.Tasks {
			if task.Status == "failure" && task.Message != "" {
				return exchange.PlainText(task.Message)
			}
		}
	}
	if stores := property(image, "os_glance_failed_import"); stores != "" {
		return "the store " + stores + " did not take the image"
	}
	if image.Status != statusUploading && image.Status != images.ImageStatusImporting {
		return "the image is " + string(image.Status)
	}
	return ""
}
