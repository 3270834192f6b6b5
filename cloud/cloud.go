// Package cloud is Ingot's side of a running OpenStack. The work is in the
// packages below it; this one names what other programs may call.
package cloud

import (
	"context"

	"github.com/ingot/ingot/cloud/internal/enroll"
	"github.com/ingot/ingot/cloud/internal/exchange"
	"github.com/ingot/ingot/cloud/internal/glance"
	"github.com/ingot/ingot/cloud/internal/login"
)

type (
	// EnrollOptions says which servers to enrol and how to reach them.
	EnrollOptions = enroll.Options
	// Role lists the hosts for the members of one resource group, in order.
	Role = enroll.Role
	// SSH holds the settings for the host's ssh client.
	SSH = enroll.SSH
	// Enrollment is the outcome for one host.
	Enrollment = enroll.Result
	// UploadOptions says which file to upload, and what Glance is to know of it.
	UploadOptions = glance.Options
	// UploadResult is the image as Glance has it.
	UploadResult = glance.Result
)

// Enroll points servers that are already installed at their resources in a Heat
// stack. cloudName is an entry of clouds.yaml; if it is empty, $OS_CLOUD or the
// other OS_* variables are used. An error means that no host was tried.
func Enroll(ctx context.Context, cloudName string, options EnrollOptions) ([]Enrollment, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	session, err := login.Open(ctx, cloudName, exchange.Policy{})
	if err != nil {
		return nil, err
	}
	heat, err := session.Heat()
	if err != nil {
		return nil, err
	}
	return enroll.Run(ctx, heat, options), nil
}

// Upload sends an image to Glance, unless it has those bytes under that name.
// cloudName is as for Enroll. A result comes with an error only if the image is
// ready and an older one could not be hidden or deleted.
func Upload(ctx context.Context, cloudName string, options UploadOptions) (*UploadResult, error) {
	plan, err := glance.NewPlan(ctx, options)
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	session, err := login.Open(ctx, cloudName, exchange.Policy{Attempts: options.Attempts, Notice: options.Notice})
	if err != nil {
		return nil, err
	}
	project, err := session.Project()
	if err != nil {
		return nil, err
	}
	client, err := session.Glance()
	if err != nil {
		return nil, err
	}
	return plan.Upload(ctx, client, project)
}
