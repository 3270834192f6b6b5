package hardware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
	"github.com/ingot/ingot/agent/internal/netconfig/provider"
)

// patience is how long a driver may take to offer a device.
const patience = 30 * time.Second

// Kernel is the running system.
type Kernel struct {
	// Net is normally /sys/class/net.
	Net string
	Run func(ctx context.Context, argv ...string) error
}

// Change takes the cards from the state in one set of files to that in another.
// Virtual functions are never removed, since guests may be using them.
func (k Kernel) Change(ctx context.Context, from, to provider.Files) error {
	before, beforeErr := Read(from)
	after, err := Read(to)
	if err := errors.Join(beforeErr, err); err != nil {
		return err
	}
	// One card's failure does not keep the others down, at boot or in a rollback.
	var problems []error
	for _, b := range before.bindings {
		if !slices.ContainsFunc(after.bindings, func(kept binding) bool { return kept.PCI == b.PCI }) {
			problems = append(problems, k.bind(ctx, b.PCI, ""))
		}
	}
	for _, f := range before.functions {
		if f.Type == virtual && !slices.ContainsFunc(after.functions, f.isSame) {
			problems = append(problems, k.setUpVF(ctx, f, function{Place: f.Place}))
		}
	}
	for _, kind := range []string{physical, virtual} {
		for _, f := range after.functions {
			var old function
			if at := slices.IndexFunc(before.functions, f.isSame); at >= 0 {
				old = before.functions[at]
			}
			switch {
			case f.Type != kind || reflect.DeepEqual(old, f):
			case kind == physical:
				problems = append(problems, k.setUpPF(ctx, f))
			default:
				problems = append(problems, k.setUpVF(ctx, old, f))
			}
		}
	}
	for _, b := range after.bindings {
		problems = append(problems, k.bind(ctx, b.PCI, b.Driver))
	}
	return errors.Join(problems...)
}

// Provide makes the configuration's virtual functions, whose names and addresses
// are only known afterwards. It reports whether there was anything to do.
func (k Kernel) Provide(ctx context.Context, config *model.Config) (changed bool, err error) {
	for _, d := range config.Cards() {
		if d.PF != nil && d.PF.NumVFs != d.PF.Count {
			if err := k.makeFunctions(ctx, d.PF.Name, d.PF.Count, d.PF.Autoprobe); err != nil {
				return true, err
			}
			changed = true
		}
	}
	for _, d := range config.Cards() {
		if d.VF != nil && d.VF.MAC == "" && !d.In(model.DPDKPort) {
			if err := k.giveToKernel(ctx, place{d.VF.PF, d.VF.ID}); err != nil {
				return true, err
			}
			changed = true
		}
	}
	if changed {
		k.settle(ctx)
	}
	return changed, nil
}

// settle lets udev rename new devices. A system without it has nothing to wait for.
func (k Kernel) settle(ctx context.Context) { _ = k.Run(ctx, "udevadm", "settle") }

func (k Kernel) makeFunctions(ctx context.Context, card string, count int, autoprobe bool) error {
	device := filepath.Join(k.Net, card, "device")
	if err := await(ctx, device, "this host has no card "+card); err != nil {
		return err
	}
	if has, _ := os.ReadFile(device + "/sriov_numvfs"); strings.TrimSpace(string(has)) == strconv.Itoa(count) {
		return nil
	}
	err := cmp.Or(set(device+"/sriov_drivers_autoprobe", map[bool]string{true: "1", false: "0"}[autoprobe]),
		k.Run(ctx, "ip", "link", "set", "dev", card, "up"), // some drivers refuse while it is down
		set(device+"/sriov_numvfs", strconv.Itoa(count)))
	if err != nil {
		return fmt.Errorf("making %d virtual functions on %s: %w", count, card, err)
	}
	k.settle(ctx)
	return nil
}

func (k Kernel) setUpPF(ctx context.Context, f function) error {
	if f.LinkMode == "switchdev" {
		return fmt.Errorf("%s: link_mode switchdev is not supported", f.Name)
	}
	if err := k.makeFunctions(ctx, f.Name, *cmp.Or(f.Count, new(int)), f.Autoprobe == nil || *f.Autoprobe); err != nil {
		return err
	}
	return k.Run(ctx, "ip", "link", "set", "dev", f.Name, "promisc", cmp.Or(f.Promisc, "off"), "up")
}

func (k Kernel) functionDir(p place) string {
	return filepath.Join(k.Net, p.PF, "device", fmt.Sprint("virtfn", p.ID))
}

func (k Kernel) bindFunction(ctx context.Context, p place, driver string) error {
	target, err := os.Readlink(k.functionDir(p))
	if err != nil {
		return fmt.Errorf("%s has no virtual function %d", p.PF, p.ID)
	}
	return k.bind(ctx, filepath.Base(target), driver)
}

func (k Kernel) giveToKernel(ctx context.Context, p place) error {
	if err := k.bindFunction(ctx, p, ""); err != nil {
		return err
	}
	return await(ctx, k.functionDir(p)+"/net/*", fmt.Sprintf("virtual function %d of %s has no network device", p.ID, p.PF))
}

// setUpVF sets only what is or was asked for, since drivers refuse the settings that they lack.
func (k Kernel) setUpVF(ctx context.Context, old, f function) error {
	number := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") }
	vlan := func(f function) string {
		if f.QoS > 0 {
			return fmt.Sprint(f.VLANID, " qos ", f.QoS)
		}
		return number(f.VLANID)
	}
	for _, s := range []struct{ key, was, is, usual string }{
		{"mac", old.Address, f.Address, "00:00:00:00:00:00"}, {"vlan", vlan(old), vlan(f), "0"},
		{"max_tx_rate", number(old.MaxRate), number(f.MaxRate), "0"}, {"min_tx_rate", number(old.MinRate), number(f.MinRate), "0"},
		{"spoofchk", old.Spoofcheck, f.Spoofcheck, "on"}, {"state", old.State, f.State, "auto"}, {"trust", old.Trust, f.Trust, "off"},
	} {
		if s.was == s.is {
			continue
		}
		command := []string{"ip", "link", "set", "dev", f.Place.PF, "vf", strconv.Itoa(f.Place.ID), s.key}
		if err := k.Run(ctx, append(command, strings.Fields(cmp.Or(s.is, s.usual))...)...); err != nil {
			return err
		}
	}
	if err := k.bindFunction(ctx, f.Place, f.Driver); err != nil || f.Promisc == "" {
		return err
	}
	if err := await(ctx, filepath.Join(k.Net, f.Name), "this host has no device "+f.Name); err != nil {
		return err
	}
	return k.Run(ctx, "ip", "link", "set", "dev", f.Name, "promisc", f.Promisc)
}

// bind gives a PCI device to a driver, or with none to the one that the kernel chooses.
func (k Kernel) bind(ctx context.Context, address, driver string) error {
	bus := filepath.Join(k.Net, "../../bus/pci")
	device := filepath.Join(bus, "devices", address)
	bound, _ := os.Readlink(device + "/driver")
	override, _ := os.ReadFile(device + "/driver_override")
	unforced := slices.Contains([]string{"", "(null)"}, strings.TrimSpace(string(override)))
	if bound != "" && (filepath.Base(bound) == driver || driver == "" && unforced) {
		return nil
	}
	var err error
	if driver != "" {
		err = k.Run(ctx, "modprobe", driver)
	}
	if err == nil {
		err = set(device+"/driver_override", driver)
	}
	if err == nil && bound != "" {
		err = set(device+"/driver/unbind", address)
	}
	// A function that was made without drivers_autoprobe is only probed if it names its driver.
	if err == nil && driver == "" && bound == "" {
		if _, statErr := os.Stat(device + "/physfn"); statErr == nil {
			was, _ := os.ReadFile(device + "/physfn/sriov_drivers_autoprobe")
			err = set(device+"/physfn/sriov_drivers_autoprobe", "1")
			defer func() { _ = set(device+"/physfn/sriov_drivers_autoprobe", strings.TrimSpace(string(was))) }()
		}
	}
	if err == nil {
		err = set(bus+"/drivers_probe", address)
	}
	if _, statErr := os.Lstat(device + "/driver"); err == nil && statErr != nil {
		err = errors.New("it refuses the device; vfio-pci needs an IOMMU, such as intel_iommu=on")
	}
	if err != nil {
		return fmt.Errorf("giving %s to the driver %s: %w", address, cmp.Or(driver, "of the kernel's choice"), err)
	}
	k.settle(ctx)
	return nil
}

func set(attribute, value string) error { return os.WriteFile(attribute, []byte(value+"\n"), 0o644) }

func await(ctx context.Context, pattern, complaint string) error {
	for end := time.Now().Add(patience); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return nil
		}
	}
	return errors.New(complaint)
}
