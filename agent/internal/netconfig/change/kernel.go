package change

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/provider"
)

// kernelState is what the files do not say: addresses and routes that an
// initramfs, another service or an operator set.
type kernelState struct {
	Links []link `json:"links"`
	// Profiles lists the UUID and device of each active NetworkManager profile.
	Profiles [][2]string `json:"profiles,omitempty"`
}

type link struct {
	Name  string `json:"name"`
	Index int    `json:"index"`
	MTU   int    `json:"mtu"`
	Up    bool   `json:"up"`
	// Addresses and Routes are dumps in the format of "ip ... save".
	Addresses []byte   `json:"addresses"`
	Routes    [][]byte `json:"routes"`
}

func saveKernel(ctx context.Context, plan Plan) (*kernelState, error) {
	devices, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	state := &kernelState{}
	for _, device := range devices {
		saved, err := saveLink(ctx, device)
		if err != nil {
			return nil, err
		}
		state.Links = append(state.Links, saved)
	}
	if _, ok := plan.Provider.(provider.NetworkManager); ok {
		active, err := output(ctx, nil, "nmcli", "--terse", "--fields", "UUID,DEVICE", "connection", "show", "--active")
		if err != nil {
			return nil, err
		}
		for line := range strings.FieldsSeq(string(active)) {
			uuid, device, _ := strings.Cut(line, ":")
			state.Profiles = append(state.Profiles, [2]string{uuid, device})
		}
	}
	return state, nil
}

// saveLink covers untouched devices too, since a new route can replace one of theirs.
func saveLink(ctx context.Context, device net.Interface) (link, error) {
	saved := link{Name: device.Name, Index: device.Index, MTU: device.MTU, Up: device.Flags&net.FlagUp != 0}
	addresses, err := device.Addrs()
	if err != nil || !slices.ContainsFunc(addresses, isGlobal) {
		return saved, err
	}
	if saved.Addresses, err = output(ctx, nil, "ip", "address", "save", "dev", device.Name, "scope", "global"); err != nil {
		return saved, err
	}
	for _, family := range []string{"-4", "-6"} {
		// This fails for a family that the kernel lacks, which then has no routes.
		if routes, err := output(ctx, nil, "ip", family, "route", "save", "table", "all", "dev", device.Name); err == nil {
			saved.Routes = append(saved.Routes, routes)
		}
	}
	return saved, nil
}

func isGlobal(address net.Addr) bool {
	network, ok := address.(*net.IPNet)
	return ok && network.IP.IsGlobalUnicast()
}

// wasDown is false for a name that the kernel did not know, such as an OVS bond's.
func (k *kernelState) wasDown(name string) bool {
	return slices.ContainsFunc(k.Links, func(l link) bool { return l.Name == name && !l.Up })
}

// restoreKernel puts back what restarting the old units did not. It goes on
// past failures, to recover as much as it can.
func restoreKernel(ctx context.Context, state *kernelState, touched []string) {
	for _, profile := range state.Profiles {
		if !slices.Contains(touched, profile[1]) {
			continue
		}
		now, _ := output(ctx, nil, "nmcli", "--get-values", "GENERAL.STATE", "connection", "show", "uuid", profile[0])
		if strings.TrimSpace(string(now)) != "activated" {
			Try(ctx, provider.ProfileCommand("up", profile[0])...)
		}
	}
	// The dumps name devices by index, so one that was made anew cannot take them.
	links := slices.DeleteFunc(slices.Clone(state.Links), func(l link) bool {
		device, err := net.InterfaceByName(l.Name)
		return err != nil || device.Index != l.Index
	})
	for _, l := range links {
		if slices.Contains(touched, l.Name) {
			Try(ctx, "ip", "link", "set", "dev", l.Name, "mtu", strconv.Itoa(l.MTU), map[bool]string{true: "up", false: "down"}[l.Up])
			restoreDump(ctx, "address", l.Addresses)
		}
	}
	for _, l := range links {
		for _, routes := range l.Routes {
			restoreDump(ctx, "route", routes)
		}
	}
}

func restoreDump(ctx context.Context, object string, dump []byte) {
	if len(dump) == 0 {
		return
	}
	if _, err := output(ctx, dump, "ip", object, "restore"); err != nil {
		slog.Debug(err.Error())
	}
}
