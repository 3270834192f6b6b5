// Package glance publishes an image. A plan is made from the files alone, so
// that their faults show before the login; Upload then carries it out.
package glance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"github.com/ingot/ingot/internal/buildrecord"
	"github.com/ingot/ingot/internal/host/arch"
	"github.com/ingot/ingot/internal/read/identify"
)

const (
	kernelSuffix  = "-vmlinuz"
	ramdiskSuffix = "-initrd"
	// sourceHash is where openstacksdk, too, notes the SHA-256 of what it uploads.
	sourceHash = "owner_specified.openstack.sha256"
)

// Plan is the files to send, with what Glance is to know of them.
type Plan struct {
	options Options
	// signer is nil if nothing is to be signed.
	signer *signer
	// The kernel and ramdisk are nil for an image that boots by itself.
	image, kernel, ramdisk *part
}

// NewPlan reads the files. The caller closes the plan.
func NewPlan(ctx context.Context, options Options) (_ *Plan, err error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if options.Notice == nil {
		options.Notice = func(string) {}
	}
	if options.Progress == nil {
		options.Progress = func(string, int64, int64) {}
	}
	p := &Plan{options: options}
	if options.SigningKey != "" {
		if p.signer, err = newSigner(options.SigningKey, options.CertificateID); err != nil {
			return nil, err
		}
	}
	if err = p.addImage(ctx); err == nil {
		err = p.addKernelAndRamdisk(ctx)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close closes the files.
func (p *Plan) Close() {
	for _, part := range []*part{p.image, p.kernel, p.ramdisk} {
		if part != nil {
			_ = part.Close()
		}
	}
}

// newPart takes the format from the file unless one is given.
func (p *Plan) newPart(ctx context.Context, path, name string, format identify.Format) (*part, error) {
	file, err := identify.Open(path)
	if err != nil {
		return nil, err
	}
	made := &part{File: file, hashes: map[string]string{}, progress: p.options.Progress}
	if format == "" {
		format, err = file.Format, p.checkImage(file)
	}
	if err == nil {
		err = made.readHashes(ctx, "sha256", "sha512")
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	made.metadata = images.CreateOpts{
		Name: name, DiskFormat: string(format), ContainerFormat: "bare", Properties: map[string]string{sourceHash: made.hashes["sha256"]},
	}
	if amazon := map[identify.Format]string{identify.Kernel: "aki", identify.Ramdisk: "ari"}[format]; amazon != "" {
		made.metadata.DiskFormat, made.metadata.ContainerFormat = amazon, amazon
	}
	if p.options.Visibility != "" {
		made.metadata.Visibility = (*images.ImageVisibility)(&p.options.Visibility)
	}
	return made, nil
}

// namedFormats are the endings that promise a format.
var namedFormats = []identify.Format{identify.Raw, identify.QCOW2, identify.VHD, identify.VHDX, identify.VMDK, identify.VDI, identify.ISO}

// checkImage refuses what Glance would take and no machine could use.
func (p *Plan) checkImage(file *identify.File) error {
	if err := file.RequireImage(); err != nil {
		return err
	}
	if _, err := file.Disk(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	named := identify.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(file.Path), ".")))
	if named != file.Format && slices.Contains(namedFormats, named) {
		p.options.Notice(fmt.Sprintf("%s is not %s, whatever its name says; it goes up as %s", file.Path, named, file.Format))
	}
	return nil
}

func (p *Plan) addImage(ctx context.Context) (err error) {
	if p.image, err = p.newPart(ctx, p.options.File, p.options.Name, ""); err != nil {
		return err
	}
	metadata := &p.image.metadata
	r, output, err := buildrecord.ForFile(p.options.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.options.Notice("no build record describes " + p.options.File + ", so architecture, firmware and minimum disk are only set as asked")
	case err != nil:
		return err
	case output.SHA256 != p.image.hashes["sha256"]:
		p.options.Notice(p.options.File + " has changed since its build, so the record in " + r.Dir + " is not used")
	default:
		describe(metadata, r.Image)
	}
	maps.Copy(metadata.Properties, p.options.Properties)
	maps.DeleteFunc(metadata.Properties, func(_, value string) bool { return value == "" })
	metadata.Tags, metadata.MinRAM, metadata.MinDisk = p.options.Tags, p.options.MinRAMMiB, cmp.Or(p.options.MinDiskGiB, metadata.MinDisk)
	return nil
}

// distributions has Glance's spelling, where that is not os-release's.
var distributions = map[string]string{"opensuse-leap": "opensuse", "opensuse-tumbleweed": "opensuse"}

func describe(metadata *images.CreateOpts, image buildrecord.Image) {
	const gibibyte = 1 << 30
	properties := metadata.Properties
	properties["architecture"] = arch.Of(image.Architecture).Kernel
	properties["os_distro"] = cmp.Or(distributions[image.Distribution.ID], image.Distribution.ID)
	properties["os_version"] = cmp.Or(image.Distribution.Release, image.Distribution.Codename)
	if metadata.ContainerFormat != "bare" {
		return
	}
	// The property holds one kind, and a layout with both was chosen for UEFI.
	for _, firmware := range []string{buildrecord.BIOS, buildrecord.UEFI} {
		if slices.Contains(image.Firmware, firmware) {
			properties["hw_firmware_type"] = firmware
		}
	}
	metadata.MinDisk = int((image.MinDiskBytes + gibibyte - 1) / gibibyte)
}

func (p *Plan) addKernelAndRamdisk(ctx context.Context) (err error) {
	kernel, ramdisk := p.options.Kernel, p.options.Ramdisk
	if kernel == "" {
		if kernel, ramdisk = p.image.KernelAndRamdisk(); kernel == "" || !p.needsKernel() {
			return nil
		}
	}
	if p.kernel, err = p.newPart(ctx, kernel, p.options.Name+kernelSuffix, identify.Kernel); err != nil {
		return err
	}
	if p.ramdisk, err = p.newPart(ctx, ramdisk, p.options.Name+ramdiskSuffix, identify.Ramdisk); err != nil {
		return err
	}
	if p.kernel.Format == identify.Ramdisk || p.ramdisk.Format == identify.Kernel {
		return fmt.Errorf("the kernel %s and the ramdisk %s are the wrong way round", kernel, ramdisk)
	}
	if p.options.Kernel == "" {
		return errors.Join(p.checkSameBuild(p.kernel), p.checkSameBuild(p.ramdisk))
	}
	return nil
}

// needsKernel matters because Ironic takes any image with a kernel for a partition.
func (p *Plan) needsKernel() bool {
	if probe, err := p.image.Probe(); err == nil {
		return !probe.HasBootLoader() && p.image.metadata.ContainerFormat == "bare"
	}
	r, _, err := buildrecord.ForFile(p.options.File)
	return err == nil && r.Image.MinDiskBytes > 0 && len(r.Image.Firmware) == 0 && p.image.metadata.ContainerFormat == "bare"
}

func (p *Plan) checkSameBuild(beside *part) error {
	r, _, err := buildrecord.ForFile(p.options.File)
	if err != nil || slices.ContainsFunc(r.Outputs, func(o buildrecord.Output) bool { return o.SHA256 == beside.hashes["sha256"] }) {
		return nil
	}
	return fmt.Errorf("%s is not from the build that made %s; move it away, or name it with --kernel and --ramdisk", beside.Path, p.options.File)
}
