package model

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

func (r *resolver) setAddressing(d *Device, e entry) error {
	d.DHCP, d.DHCPv6, d.DefaultRoute = bool(e.DHCP), bool(e.DHCPv6), e.DefaultRoute.orTrue()
	for _, address := range e.Addresses {
		prefix, err := parsePrefix(address.Prefix)
		if err != nil {
			return fmt.Errorf("addresses: %w", err)
		}
		r.warn(d.Name, address.Unknown)
		d.Addresses = append(d.Addresses, prefix)
	}
	for i, route := range e.Routes {
		if err := d.addRoute(route); err != nil {
			return fmt.Errorf("route %d: %w", i+1, err)
		}
		r.warn(d.Name, route.Unknown)
	}
	for _, rule := range e.Rules {
		if err := d.addRule(rule); err != nil {
			return err
		}
		r.warn(d.Name, rule.Unknown)
	}
	return d.setDNS(e)
}

func (d *Device) setDNS(e entry) error {
	for _, server := range textfile.Items(e.DNS...) {
		address, err := parseAddress(server)
		if err != nil {
			return fmt.Errorf("dns_servers: %w", err)
		}
		d.DNS = append(d.DNS, address)
	}
	d.Domains = textfile.Items(e.Domain...)
	for _, domain := range d.Domains {
		if err := checkWord("domain", domain); err != nil {
			return err
		}
	}
	return nil
}

func (d *Device) addRoute(e routeEntry) error {
	if (e.NextHop != "" && e.Nexthop != "") || (e.Prefix != "" && e.Destination != "") {
		return errors.New("give only one of next_hop and nexthop, and one of ip_netmask and destination")
	}
	hop, err := parseAddress(cmp.Or(e.NextHop, e.Nexthop))
	if onLink := strings.EqualFold(strings.TrimSpace(cmp.Or(e.NextHop, e.Nexthop)), "self"); err != nil && !onLink {
		return fmt.Errorf("next_hop: %w", err)
	}
	destination := netip.PrefixFrom(hop, 0)
	if text := cmp.Or(e.Prefix, e.Destination); !bool(e.Default) && text != "default" {
		if destination, err = parsePrefix(text); err != nil {
			return fmt.Errorf("ip_netmask (or default: true): %w", err)
		}
	}
	if !destination.IsValid() {
		return errors.New("next_hop: self needs an ip_netmask, such as 0.0.0.0/0, in place of default")
	}
	if hop.IsValid() && destination.Addr().Is6() != hop.Is6() {
		return fmt.Errorf("%s and next hop %s are of different IP versions", destination, hop)
	}
	options, err := d.routeOptions(e)
	d.Routes = append(d.Routes, Route{Destination: destination.Masked(), NextHop: hop, Options: options})
	return err
}

// routeOptions folds table and metric into route_options, which wins where it has them too.
func (d *Device) routeOptions(e routeEntry) (string, error) {
	options := strings.Fields(e.Options)
	if e.Metric != nil && !slices.Contains(options, "metric") {
		options = append(options, "metric", fmt.Sprint(*e.Metric))
	}
	if e.Table != "" && !slices.Contains(options, "table") {
		if err := checkWord("table", e.Table); err != nil {
			return "", err
		}
		options = append([]string{"table", e.Table}, options...)
	}
	return d.words("route_options", strings.Join(options, " "))
}

func (d *Device) addRule(e ruleEntry) error {
	text, err := d.words("rule", e.Rule)
	if err != nil {
		return err
	}
	if text = strings.TrimPrefix(text, "add "); text == "" {
		return errors.New("an item of rules has no rule")
	}
	// A backslash at the end would join the next line to the comment.
	comment := strings.TrimRight(strings.Join(strings.Fields(e.Comment), " "), `\ `)
	ipv6 := slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		prefix, err := parsePrefix(word)
		return err == nil && prefix.Addr().Is6()
	})
	d.Rules = append(d.Rules, Rule{Text: text, Comment: comment, IPv6: ipv6})
	return nil
}

func parseAddress(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(strings.TrimSpace(text))
	if err != nil || address.Zone() != "" {
		return netip.Addr{}, fmt.Errorf("%q is not an IP address", text)
	}
	return address, nil
}

// parsePrefix takes 192.0.2.1/24, 192.0.2.1/255.255.255.0 or a bare address.
func parsePrefix(text string) (netip.Prefix, error) {
	host, mask, hasMask := strings.Cut(strings.TrimSpace(text), "/")
	if address, err := parseAddress(host); err == nil && !hasMask {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	if dotted := net.ParseIP(mask).To4(); dotted != nil {
		if ones, bits := net.IPMask(dotted).Size(); bits != 0 {
			mask = fmt.Sprint(ones)
		}
	}
	prefix, err := netip.ParsePrefix(host + "/" + mask)
	if err != nil {
		return prefix, fmt.Errorf("%q is not an address with a prefix length, such as 192.0.2.1/24", text)
	}
	return prefix, nil
}
