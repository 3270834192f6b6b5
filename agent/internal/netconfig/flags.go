package netconfig

import (
	"net"
	"path/filepath"
	"time"

	"github.com/ingot/ingot/agent/internal/cmdline"
	"github.com/ingot/ingot/agent/internal/netconfig/provider"
	"github.com/ingot/ingot/agent/internal/process"
)

const defaultMappingFile = "/etc/os-net-config/mapping.yaml"

type options struct {
	configFile, mappingFile, root string
	provider, purge               provider.Provider
	listNICs                      bool
	nicNames                      []string

	noop, noActivate, cleanup, persistMapping bool
	minimum, remove, noNetwork, noFallback    bool
	detailedCodes, strict, verbose, debug     bool

	check                        []string
	checkTimeout                 time.Duration
	noCheck, recover, setUpCards bool
}

func parseFlags(args []string) (o options, status int, done bool) {
	o = options{configFile: "/etc/os-net-config/config.yaml", mappingFile: defaultMappingFile, checkTimeout: time.Minute}
	command := cmdline.Command{Name: "os-net-config", Summary: "Configure the host's network from a YAML or JSON file.", Flags: o.flags()}
	_, status, done = command.Parse(args)
	if o.root == "" || filepath.Clean(o.root) == "/" {
		o.root = "/"
	} else {
		o.noActivate = true // the files are not this host's
	}
	return o, status, done
}

func (o *options) flags() []cmdline.Flag {
	return []cmdline.Flag{
		cmdline.String("-c --config-file", "FILE", &o.configFile, "the configuration (default "+o.configFile+")"),
		cmdline.String("-m --mapping-file", "FILE", &o.mappingFile, "aliases for network cards (default "+o.mappingFile+")"),
		cmdline.String("-r --root-dir", "DIR", &o.root, "write below this folder, and restart nothing"),
		providerFlag("-p --provider", &o.provider, "ifcfg, eni or networkmanager (default: detected)"),
		providerFlag("--purge-provider", &o.purge, "first remove the configured devices from this provider's files"),
		{Names: "-i --interfaces", Value: "NAME", Help: "print the cards behind these aliases, or behind all",
			Many: func(names []string) { o.listNICs, o.nicNames = true, names }},
		cmdline.Switch("--noop", &o.noop, "print the files that would change"),
		cmdline.Switch("--no-activate", &o.noActivate, "write files, but restart nothing"),
		cmdline.Switch("--cleanup", &o.cleanup, "remove devices that the configuration does not name"),
		cmdline.Switch("--persist-mapping", &o.persistMapping, "rename cards to their aliases, for good"),
		cmdline.Switch("--minimum-config", &o.minimum, "apply minimum_config first"),
		cmdline.Switch("--remove-config", &o.remove, "remove the devices in remove_config first"),
		cmdline.Switch("--no-network-config", &o.noNetwork, "skip network_config"),
		cmdline.Switch("--no-fallback-config", &o.noFallback, "skip fallback_config after a failure"),
		cmdline.Switch("--detailed-exit-codes", &o.detailedCodes, "exit 2 if files changed, and with a bit for each kind of failure"),
		cmdline.Switch("--exit-on-validation-errors", &o.strict, "fail on unknown keys"),
		{Names: "--check", Value: "HOST:PORT", Help: "roll back unless this answers afterwards (default: the metadata servers)",
			One: func(endpoint string) error {
				o.check = append(o.check, endpoint)
				_, _, err := net.SplitHostPort(endpoint)
				return err
			}},
		{Names: "--check-timeout", Value: "SECONDS", Help: "how long to wait for that answer (default 60)",
			One: func(text string) (err error) {
				o.checkTimeout, err = process.ParseSeconds(text)
				return err
			}},
		cmdline.Switch("--no-check", &o.noCheck, "keep a configuration even if it cuts the node off"),
		cmdline.Switch("--recover", &o.recover, "only roll back a run that crashed"),
		cmdline.Switch("--set-up-cards", &o.setUpCards, "only set up SR-IOV and DPDK cards as last configured, as at boot"),
		cmdline.Switch("-v --verbose", &o.verbose, "log each file and command"),
		cmdline.Switch("-d --debug", &o.debug, "log more still"),
	}
}

func providerFlag(names string, target *provider.Provider, help string) cmdline.Flag {
	return cmdline.Flag{Names: names, Value: "PROVIDER", Help: help, One: func(name string) (err error) {
		*target, err = provider.Named(name)
		return err
	}}
}
