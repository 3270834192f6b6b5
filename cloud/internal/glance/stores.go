package glance

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"github.com/ingot/ingot/cloud/internal/exchange"
)

// checkStores matters because a Glance with one store ignores the choice.
func (u *uploader) checkStores(ctx context.Context) error {
	if len(u.Stores) == 0 {
		return nil
	}
	var answer struct{ Stores []struct{ ID string } }
	err := u.retry(ctx, func() error {
		_, err := u.client.Get(ctx, u.client.ServiceURL("info", "stores"), &answer, nil) //nolint:bodyclose // gophercloud closes it
		return err
	})
	if exchange.Status(err) == http.StatusNotFound {
		return errors.New("this cloud offers no choice of stores; leave out --store")
	} else if err != nil {
		return fmt.Errorf("listing the stores: %w", err)
	}
	var offered []string
	for _, store := range answer.Stores {
		offered = append(offered, store.ID)
	}
	for _, store := range u.Stores {
		if !slices.Contains(offered, store) {
			return fmt.Errorf("this cloud has no store %q; --store takes %s", store, exchange.PlainText(strings.Join(offered, ", ")))
		}
	}
	return nil
}

func (u *uploader) isInStores(image *images.Image) bool {
	has := strings.Split(property(image, "stores"), ",")
	return !slices.ContainsFunc(u.Stores, func(store string) bool { return !slices.Contains(has, store) })
}
