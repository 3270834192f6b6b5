package glance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
)

// retireOlder hides or deletes the namesakes beyond Keep, and then the kernels
// and ramdisks that only they used. One that resists does not spare the others.
func (u *uploader) retireOlder(ctx context.Context, result *Result) error {
	keep := u.Keep
	if u.Replace {
		keep = 1
	}
	if keep == 0 || len(result.Older) < keep {
		return nil
	}
	all, err := u.list(ctx, images.ListOpts{})
	if err != nil {
		return err
	}
	var problems []error
	retire := func(id string) bool {
		err := u.retire(ctx, id, result)
		if err != nil {
			problems = append(problems, fmt.Errorf("the older %s remains: %w", id, err))
		}
		return err == nil
	}
	surplus := slices.Clone(result.Older[keep-1:])
	result.Older = slices.DeleteFunc(result.Older, func(id string) bool { return slices.Contains(surplus, id) && retire(id) })

	var released, needed []string
	for _, image := range all {
		if slices.Contains(surplus, image.ID) && !slices.Contains(result.Older, image.ID) {
			released = append(released, bootFiles(&image)...)
		} else {
			needed = append(needed, bootFiles(&image)...)
		}
	}
	if u.deletes() && len(released) > 0 {
		hidden, err := u.list(ctx, images.ListOpts{Hidden: true})
		if err != nil {
			return errors.Join(append(problems, err)...)
		}
		for _, image := range hidden {
			needed = append(needed, bootFiles(&image)...)
		}
	}
	for _, image := range all {
		// A kernel under another name was not uploaded with these images.
		ours := image.Name == u.Name+kernelSuffix || image.Name == u.Name+ramdiskSuffix
		if ours && slices.Contains(released, image.ID) && !slices.Contains(needed, image.ID) {
			retire(image.ID)
		}
	}
	return errors.Join(problems...)
}

func bootFiles(image *images.Image) []string {
	return slices.DeleteFunc([]string{property(image, "kernel_id"), property(image, "ramdisk_id")}, func(id string) bool { return id == "" })
}

func (o Options) deletes() bool { return o.Replace || o.DeleteOlder }

func (u *uploader) retire(ctx context.Context, id string, result *Result) error {
	if u.deletes() {
		err := u.delete(ctx, id)
		if err == nil {
			result.Deleted = append(result.Deleted, id)
		}
		return err
	}
	err := u.retry(ctx, func() error {
		return images.Update(ctx, u.client, id, images.UpdateOpts{images.ReplaceImageHidden{NewHidden: true}}).Err
	})
	if err == nil {
		result.Hidden = append(result.Hidden, id)
	}
	return err
}
