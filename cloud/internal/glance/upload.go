package glance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"github.com/ingot/ingot/cloud/internal/exchange"
	"github.com/ingot/ingot/internal/fetch/pace"
	"github.com/ingot/ingot/internal/fetch/retry"
)

// Result is the image as Glance has it.
type Result struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	DiskFormat string `json:"disk_format"`
	// Size and SHA256 are the file's.
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Created is false if Glance had these bytes under this name already.
	Created   bool   `json:"created"`
	KernelID  string `json:"kernel_id,omitempty"`
	RamdiskID string `json:"ramdisk_id,omitempty"`
	// Older holds the ids of the project's other images of this name that stay.
	// Deleted and Hidden hold those that do not, and their kernels and ramdisks.
	Older   []string `json:"older"`
	Deleted []string `json:"deleted"`
	Hidden  []string `json:"hidden"`
}

type uploader struct {
	Options
	client  *gophercloud.ServiceClient
	project string
	signer  *signer
	// made has the ids that this run has taken, and must delete if it fails.
	made []string
}

// Upload makes the plan's images in a project. After a failure, none of those
// that it made remain, or the error names them.
func (p *Plan) Upload(ctx context.Context, client *gophercloud.ServiceClient, project string) (*Result, error) {
	u := &uploader{Options: p.options, client: client, project: project, signer: p.signer}
	result, err := u.publishAll(ctx, p)
	if err != nil {
		if ctx.Err() != nil {
			err = fmt.Errorf("the upload was interrupted: %w", context.Cause(ctx))
		}
		return nil, errors.Join(err, u.discardAll(ctx))
	}
	// What remains beside these is from attempts that failed.
	u.made = slices.DeleteFunc(u.made, func(id string) bool { return id == result.ID || id == result.KernelID || id == result.RamdiskID })
	if err := u.discardAll(ctx); err != nil {
		u.Notice(err.Error())
	}
	if err := u.retireOlder(ctx, result); err != nil {
		return result, fmt.Errorf("the new image %s is ready, but %w", result.ID, err)
	}
	return result, nil
}

var advice = map[int]string{
	http.StatusUnauthorized:          "the login is no longer valid",
	http.StatusForbidden:             "the cloud's policy forbids this to the account; most clouds keep public images for administrators",
	http.StatusUnsupportedMediaType:  "the cloud's inspection of the file has refused it; try it as raw or as a plain qcow2",
	http.StatusRequestEntityTooLarge: "the project's quota or the cloud's store is full, or the image is too large; delete images, or ask the operator for more",
}

func (u *uploader) retry(ctx context.Context, step func() error) error {
	err := exchange.Policy{Attempts: u.Attempts, Notice: u.Notice}.Do(ctx, step)
	if advice := advice[exchange.Status(err)]; advice != "" && !strings.Contains(err.Error(), advice) {
		return fmt.Errorf("%s: %w", advice, err)
	}
	return err
}

func (u *uploader) publishAll(ctx context.Context, p *Plan) (*Result, error) {
	if err := u.checkImport(ctx); err != nil {
		return nil, err
	}
	if err := u.checkStores(ctx); err != nil {
		return nil, err
	}
	properties := p.image.metadata.Properties
	if p.kernel != nil {
		kernel, err := u.publish(ctx, p.kernel)
		if err != nil {
			return nil, err
		}
		ramdisk, err := u.publish(ctx, p.ramdisk)
		if err != nil {
			return nil, err
		}
		properties["kernel_id"], properties["ramdisk_id"] = kernel.ID, ramdisk.ID
	}
	result, err := u.publish(ctx, p.image)
	if err == nil {
		result.KernelID, result.RamdiskID = properties["kernel_id"], properties["ramdisk_id"]
	}
	return result, err
}

func (u *uploader) publish(ctx context.Context, p *part) (*Result, error) {
	namesakes, err := u.namesakes(ctx, p.metadata.Name)
	if err != nil {
		return nil, fmt.Errorf("listing the images named %q: %w", p.metadata.Name, err)
	}
	result := &Result{Name: p.metadata.Name, Size: p.Size(), SHA256: p.hashes["sha256"], Older: []string{}, Deleted: []string{}, Hidden: []string{}}
	var image *images.Image
	for i, namesake := range namesakes {
		switch {
		case image == nil && u.isInStores(&namesake) && (u.signer == nil || u.signer.hasSigned(p, &namesake)) && p.isIn(ctx, &namesake):
			image = &namesakes[i]
		case namesake.Status == images.ImageStatusActive || namesake.Status == images.ImageStatusDeactivated:
			// One in any other state may be somebody's upload under way.
			result.Older = append(result.Older, namesake.ID)
		}
	}
	if result.Created = image == nil; result.Created {
		err = u.retry(ctx, func() (err error) {
			image, err = u.create(ctx, p)
			return err
		})
	} else {
		err = u.update(ctx, image, p.metadata)
	}
	if err != nil {
		return nil, fmt.Errorf("uploading %s: %w", p.Path, err)
	}
	result.ID, result.DiskFormat = image.ID, image.DiskFormat
	return result, nil
}

// list returns the project's own images, newest first.
func (u *uploader) list(ctx context.Context, filter images.ListOpts) (found []images.Image, err error) {
	filter.Owner = u.project
	err = u.retry(ctx, func() error {
		pages, err := images.List(u.client, filter).AllPages(ctx)
		if err == nil {
			found, err = images.ExtractImages(pages)
		}
		return err
	})
	return slices.DeleteFunc(found, func(image images.Image) bool { return image.Owner != u.project }), err
}

func (u *uploader) namesakes(ctx context.Context, name string) ([]images.Image, error) {
	// Without "eq:", Glance takes what comes before a colon for an operator.
	found, err := u.list(ctx, images.ListOpts{Name: "eq:" + name})
	// MySQL compares names without regard to letter case.
	return slices.DeleteFunc(found, func(image images.Image) bool { return image.Name != name }), err
}

// isIn reports whether an image holds the part's bytes, ready for use.
func (p *part) isIn(ctx context.Context, image *images.Image) bool {
	if image.Status != images.ImageStatusActive {
		return false
	}
	if image.DiskFormat != p.metadata.DiskFormat {
		// The cloud has converted it on import.
		return property(image, sourceHash) == p.hashes["sha256"]
	}
	if image.SizeBytes != p.Size() {
		return false
	}
	_, theirs, ours, err := p.compare(ctx, image)
	return err == nil && theirs == ours
}

// create makes one attempt. A new image each time spares the wait for Glance
// to notice that the last attempt is over.
func (u *uploader) create(ctx context.Context, p *part) (image *images.Image, err error) {
	// With an id of our choice, even an image whose answer was lost can be deleted.
	metadata := p.metadata
	metadata.ID, metadata.Properties = uuid.NewString(), maps.Clone(metadata.Properties)
	if u.signer != nil {
		if err := u.signer.sign(p, metadata.Properties); err != nil {
			return nil, fmt.Errorf("signing: %w", err)
		}
	}
	u.made = append(u.made, metadata.ID)
	defer func() {
		if err != nil && ctx.Err() == nil && isGone(images.Delete(ctx, u.client, metadata.ID).Err) {
			u.made = u.made[:len(u.made)-1]
		}
	}()
	if err := images.Create(ctx, u.client, metadata).Err; err != nil {
		return nil, err
	}
	if u.Import {
		image, err = u.stageAndImport(ctx, metadata.ID, p)
	} else {
		image, err = u.put(ctx, metadata.ID, p)
	}
	if err != nil {
		return nil, err
	}
	return image, u.verify(ctx, image, p)
}

func (u *uploader) verify(ctx context.Context, image *images.Image, p *part) error {
	if u.Import && image.DiskFormat != p.metadata.DiskFormat {
		if u.signer != nil {
			return fmt.Errorf("the cloud has converted it to %s, which voids the signature; upload it in that format", image.DiskFormat)
		}
		u.Notice(fmt.Sprintf("the cloud has converted %s to %s, so the hashes cannot be compared", p.Path, image.DiskFormat))
		return nil
	}
	algorithm, theirs, ours, err := p.compare(ctx, image)
	if err == nil && theirs != ours {
		err = retry.Passing(fmt.Errorf("the file has changed, or was damaged on the way: its %s is %.16s…, and Glance's is %.16s…", algorithm, ours, theirs))
	}
	return err
}

// change is one step of a JSON patch. In Glance, adding also replaces.
type change struct {
	name  string
	value any
}

func (c change) ToImagePatchMap() map[string]any {
	return map[string]any{"op": "add", "path": "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(c.name), "value": c.value}
}

// update gives an image that is there already what was asked for, and takes nothing away.
func (u *uploader) update(ctx context.Context, image *images.Image, want images.CreateOpts) error {
	var patch images.UpdateOpts
	var names []string
	set := func(differs bool, name string, value any) {
		if differs {
			patch, names = append(patch, change{name, value}), append(names, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want.Properties)) {
		set(name != sourceHash && property(image, name) != want.Properties[name], name, want.Properties[name])
	}
	tags := slices.Compact(slices.Sorted(slices.Values(slices.Concat(image.Tags, want.Tags))))
	set(len(tags) > len(image.Tags), "tags", tags)
	set(want.MinDisk != 0 && want.MinDisk != image.MinDiskGigabytes, "min_disk", want.MinDisk)
	set(want.MinRAM != 0 && want.MinRAM != image.MinRAMMegabytes, "min_ram", want.MinRAM)
	set(want.Visibility != nil && *want.Visibility != image.Visibility, "visibility", want.Visibility)
	if len(patch) == 0 {
		return nil
	}
	u.Notice(fmt.Sprintf("setting %s on %s", strings.Join(names, ", "), image.ID))
	return u.retry(ctx, func() error { return images.Update(ctx, u.client, image.ID, patch).Err })
}

func isGone(err error) bool {
	return err == nil || gophercloud.ResponseCodeIs(err, http.StatusNotFound)
}

func (u *uploader) delete(ctx context.Context, id string) error {
	return u.retry(ctx, func() error {
		if err := images.Delete(ctx, u.client, id).Err; !isGone(err) {
			return err
		}
		return nil
	})
}

// discardAll also works after an interruption.
func (u *uploader) discardAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pace.Cloud.CleanupLimit)
	defer cancel()
	for len(u.made) > 0 {
		last := len(u.made) - 1
		if err := u.delete(ctx, u.made[last]); err != nil {
			return fmt.Errorf("cleaning up failed (%w); remove what may be left with: openstack image delete %s", err, strings.Join(u.made, " "))
		}
		u.made = u.made[:last]
	}
	return nil
}
