package provider

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/ingot/ingot/agent/internal/netconfig/model"
)

// defaultRulePriority is what the kernel gives the first rule without one;
// NetworkManager demands a number.
const defaultRulePriority = 32765

func (p *profile) ip(d *model.Device, ipv6 bool, tables map[string]string) error {
	section, dhcp := "ipv4", d.DHCP
	if ipv6 {
		section, dhcp = "ipv6", d.DHCPv6
	}
	routes := slices.DeleteFunc(slices.Clone(d.Routes), func(r model.Route) bool { return r.IPv6() != ipv6 })
	addresses := d.AddressesOf(ipv6)
	switch {
	case dhcp:
		p.set(section, "method", "auto")
	case len(addresses) > 0:
		p.set(section, "method", "manual")
	case d.Name == model.Loopback:
		p.set(section, "method", "auto") // which there means its usual address
	case ipv6 && len(routes) > 0:
		p.set(section, "method", "link-local")
	default:
		p.set(section, "method", "disabled")
	}
	for i, address := range addresses {
		p.set(section, fmt.Sprint("address", i+1), address.String())
	}
	if dhcp || len(addresses) > 0 { // NetworkManager refuses these for a family that is off
		p.dns(section, d, ipv6)
	}
	if dhcp && !d.DefaultRoute {
		p.set(section, "never-default", "true")
	}
	for i, route := range routes {
		if err := p.route(section, fmt.Sprint("route", i+1), route, tables); err != nil {
			return err
		}
	}
	rules := slices.DeleteFunc(slices.Clone(d.Rules), func(r model.Rule) bool { return r.IPv6 != ipv6 })
	for i, rule := range rules {
		text, err := nmRule(rule, defaultRulePriority-i, tables)
		if err != nil {
			return err
		}
		p.set(section, fmt.Sprint("routing-rule", i+1), text)
	}
	return nil
}

func (p *profile) dns(section string, d *model.Device, ipv6 bool) {
	servers := slices.DeleteFunc(slices.Clone(d.DNS), func(a netip.Addr) bool { return a.Is6() != ipv6 })
	p.set(section, "dns", joined(servers, ";"))
	p.set(section, "dns-search", strings.Join(d.Domains, ";"))
}

func (p *profile) route(section, key string, route model.Route, tables map[string]string) error {
	hop := route.NextHop
	if !hop.IsValid() {
		hop = netip.PrefixFrom(route.Destination.Addr(), 0).Masked().Addr() // all zeros is no gateway
	}
	value := fmt.Sprintf("%s,%s", route.Destination, hop)
	var options []string
	for words := strings.Fields(route.Options); len(words) > 0; {
		name := words[0]
		if name == "onlink" {
			options, words = append(options, "onlink=true"), words[1:]
			continue
		}
		if len(words) < 2 {
			return inexpressible("route_options", name)
		}
		argument := words[1]
		switch words = words[2:]; name {
		case "metric", "preference":
			value += "," + argument
		case "table":
			id, err := tableID(argument, tables)
			if err != nil {
				return err
			}
			options = append(options, "table="+id)
		case "mtu", "src", "tos", "window", "cwnd", "initcwnd", "initrwnd", "advmss":
			options = append(options, name+"="+argument)
		default:
			return inexpressible("route_options", name)
		}
	}
	p.set(section, key, value)
	p.set(section, key+"_options", strings.Join(options, ","))
	return nil
}

func tableID(name string, tables map[string]string) (string, error) {
	id := cmp.Or(tables[name], name)
	if _, err := strconv.ParseUint(id, 10, 32); err != nil {
		return "", fmt.Errorf("routing table %q has no number; add a route_table entry", name)
	}
	return id, nil
}

func nmRule(rule model.Rule, priority int, tables map[string]string) (string, error) {
	text, first := "", fmt.Sprint("priority ", priority)
	words := strings.Fields(strings.Replace(rule.Text, " fwmask ", "/", 1))
	if words[0] == "not" {
		text, words = " not", words[1:]
	}
	// An action stands alone. In the place of a value, the same word is a name.
	for at := 0; at < len(words); at += 2 {
		if slices.Contains([]string{"blackhole", "unreachable", "prohibit"}, words[at]) {
			words = slices.Insert(words, at, "type")
		}
	}
	if !slices.Contains(words, "from") {
		words = append([]string{"from", "all"}, words...)
	}
	for pair := range slices.Chunk(words, 2) {
		if len(pair) < 2 {
			return "", inexpressible("rule", rule.Text)
		}
		switch key, value := pair[0], pair[1]; key {
		case "priority", "pref", "preference", "prio", "order":
			first = "priority " + value
		case "table", "lookup":
			id, err := tableID(value, tables)
			if err != nil {
				return "", err
			}
			text += " table " + id
		case "from", "to":
			if value == "all" {
				value = map[bool]string{false: "0.0.0.0/0", true: "::/0"}[rule.IPv6]
			}
			text += " " + key + " " + value
		case "iif", "oif", "fwmark", "tos", "ipproto", "sport", "dport", "uidrange", "suppress_prefixlength", "type":
			text += " " + key + " " + value
		default:
			return "", inexpressible("rule", rule.Text)
		}
	}
	return first + text, nil
}
