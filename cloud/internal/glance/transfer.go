package glance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imagedata"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/imageimport"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"github.com/ingot/ingot/internal/fetch/pace"
	"github.com/ingot/ingot/internal/fetch/retry"
)

// stream hands request the file, and gives up when the cloud stops taking it.
func (p *part) stream(ctx context.Context, request func(context.Context, io.Reader) error) error {
	report := p.reporter("uploading")
	return retry.Policy{Stall: pace.Cloud.Stall}.Watch(ctx, func(ctx context.Context, watchdog retry.Watchdog) error {
		return request(ctx, p.reader(ctx, func(done int64) {
			// Storing the last bytes can take long, and has the login's limit.
			if watchdog.Moved(); done == p.Size() {
				watchdog.Stop()
			}
			report(done)
		}))
	})
}

func (u *uploader) put(ctx context.Context, id string, p *part) (*images.Image, error) {
	err := p.stream(ctx, func(ctx context.Context, content io.Reader) error {
		return imagedata.Upload(ctx, u.client, id, content).Err
	})
	if err != nil {
		// Perhaps only the answer was lost.
		if image, _ := images.Get(ctx, u.client, id).Extract(); image != nil && p.isIn(ctx, image) {
			return image, nil
		}
		return nil, err
	}
	image, err := u.get(ctx, id)
	if err == nil && image.Status != images.ImageStatusActive {
		err = fmt.Errorf("the cloud took the data, but the image is %s and not active", image.Status)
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

func (u *uploader) stageAndImport(ctx context.Context, id string, p *part) (*images.Image, error) {
	err := p.stream(ctx, func(ctx context.Context, content io.Reader) error {
		return imagedata.Stage(ctx, u.client, id, content).Err
	})
	if err != nil {
		return nil, err
	}
	if err := imageimport.Create(ctx, u.client, id, imageimport.CreateOpts{Name: imageimport.GlanceDirectMethod}).Err; err != nil {
		return nil, err
	}
	u.Notice("waiting for the cloud to import " + p.Path)
	limit := time.After(pace.Cloud.ImportLimit)
	for pause := pace.Cloud.Poll / 4; ; pause = min(2*pause, 4*pace.Cloud.Poll) {
		image, err := u.get(ctx, id)
		if err != nil || image.Status == images.ImageStatusActive {
			return image, err
		}
		if reason := u.importFailure(ctx, image); reason != "" {
			return nil, errors.New("the import failed: " + reason)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-limit:
			return nil, fmt.Errorf("the image is still %s after %v; ask the cloud's operator", image.Status, pace.Cloud.ImportLimit)
		case <-time.After(pause):
		}
	}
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
				return plainText(task.Message)
			}
		}
	}
	if stores := property(image, "os_glance_failed_import"); stores != "" {
		return "the store " + stores + " did not take the image"
	}
	if image.Status != "uploading" && image.Status != images.ImageStatusImporting {
		return "the image is " + string(image.Status)
	}
	return ""
}
