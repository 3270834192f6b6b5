package builder

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-multierror"

	"github.com/ingot/ingot/builder/internal/environ"
	"github.com/ingot/ingot/builder/internal/plan/packagelock"
	"github.com/ingot/ingot/chroot"
	"github.com/ingot/ingot/elements"
	"github.com/ingot/ingot/formats/layout"
	"github.com/ingot/ingot/formats/output"
	"github.com/ingot/ingot/internal/text/textfile"
	"github.com/ingot/ingot/internal/version"
)

// plan is everything that can be known about a build before it runs.
type plan struct {
	options Options
	env     environ.Env

	arch       string // in Debian's spelling
	emulator   string // qemu-user, if the host cannot run arch
	agent      string // the node agent's binary, if the image gets one
	types      []string
	workParent string
	minTmpfs   int64
	time       time.Time
	clampTimes bool
	lock       *packagelock.Lock // nil unless the file exists

	requested []string
	catalog   *elements.Catalog
	set       *elements.Set
	layout    *layout.Layout
	// layoutText and layoutOptions let the worker parse it again, with new ids.
	layoutText    []byte
	layoutOptions layout.Options
	sizing        layout.Sizing
	caching       cachePlan
	outputs       *output.Set

	warnings []string
	problems *multierror.Error
}

// makePlan reports all mistakes together, hostProblems among them.
func makePlan(options Options, hostProblems error) (*plan, error) {
	p := planImage(options)
	p.planHost()
	p.problem(hostProblems)
	return p, p.problems.ErrorOrNil()
}

func planImage(options Options) *plan {
	p := &plan{options: options, env: options.variables(), types: textfile.Items(options.Types...)}
	if len(p.types) == 0 {
		p.types = []string{"qcow2"}
	}
	p.applyDefaults()
	p.resolveElements()
	p.planLayout()
	p.planOutputs()
	p.checkBootable()
	p.planCache()
	p.planEpoch()
	p.planLock()
	p.planRecord()
	return p
}

func (p *plan) planHost() {
	var err error
	p.emulator, err = chroot.FindEmulator(p.arch)
	p.problem(err)
	p.planAgent()
	p.checkHost()
}

func (p *plan) problem(err error) {
	if err != nil {
		p.problems = multierror.Append(p.problems, err)
	}
}

func (p *plan) resolveElements() {
	names := strings.Fields(p.env["IMAGE_ELEMENT"] + " " + strings.Join(p.options.Elements, " "))
	if len(names) == 0 {
		p.problem(errors.New("no element is named; give at least a distribution, such as debian-minimal"))
		return
	}
	var err error
	if p.catalog, err = elements.Open(p.env["ELEMENTS_PATH"]); err != nil {
		p.problem(err)
		return
	}
	isLayout := func(name string) bool {
		element, _ := p.catalog.Lookup(name)
		return strings.HasPrefix(name, "block-device-") || slices.Contains(element.Provides, "block-device")
	}
	if slices.Contains(names, "vm") && !slices.ContainsFunc(names, isLayout) {
		defaultLayout := "block-device-mbr"
		if p.arch == "arm64" {
			defaultLayout = "block-device-efi"
		}
		names = append(names, defaultLayout)
	}
	if p.env["SKIP_BASE"] != "1" {
		names = slices.Insert(names, 0, "base")
	}
	if p.options.Ramdisk {
		names = slices.Insert(names, 0, p.env["RAMDISK_ELEMENT"])
	}
	p.requested = names

	p.set, err = p.catalog.Resolve(names)
	p.problem(err)
	if p.set != nil {
		p.warnings = append(p.warnings, p.set.Warnings...)
	}
}

// members returns the resolved elements; none if they did not resolve.
func (p *plan) members() []elements.Element {
	if p.set == nil {
		return nil
	}
	return p.set.Elements
}

func (p *plan) names() []string {
	var names []string
	for _, element := range p.members() {
		names = append(names, element.Name)
	}
	return names
}

func (p *plan) planOutputs() {
	var err error
	p.outputs, err = output.Plan(output.Options{
		Name:           p.env["IMAGE_NAME"],
		WorkDir:        imageDir,
		Types:          p.types,
		Uncompressed:   p.options.Uncompressed,
		QemuImgOptions: p.env["QEMU_IMG_OPTIONS"],
		Checksum:       p.env["DIB_CHECKSUM"],
		DockerTarget:   p.env["DOCKER_TARGET"],
		Overwrite:      p.enabled("OVERWRITE_OLD_IMAGE"),
		NoFinalImage:   p.options.Ramdisk || slices.Contains(p.names(), "no-final-image"),
		Arch:           p.arch,
		Time:           p.time,
	})
	p.problem(err)
}

func (p *plan) announce(observe func(Event)) {
	observe(Event{Kind: Log, Text: "diskimage-builder version " + version.String() + " (Ingot)"})
	observe(Event{Kind: Log, Text: "Building elements: " + strings.Join(p.requested, " ")})
	observe(Event{Kind: Log, Text: "Expanded element dependencies to: " + strings.Join(p.names(), " ")})
	for _, warning := range p.warnings {
		observe(Event{Kind: Warning, Text: warning})
	}
}
