package lend

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/ingot/ingot/internal/text/textfile"
)

const hostsFile = "/etc/hosts"

var (
	universalName = regexp.MustCompile(`^(localhost[46]?(\.localdomain[46]?)?|ip6-.*)$`)
	markedLine    = regexp.MustCompile(`(?m)^.* ` + mark + `$\n?`)
)

// netbaseHosts is what Debian's netbase writes, but only where it finds no file.
const netbaseHosts = "127.0.0.1\tlocalhost\n::1\t\tlocalhost ip6-localhost ip6-loopback\nff02::1\t\tip6-allnodes\nff02::2\t\tip6-allrouters\n\n"

// namesIn returns the lines of a hosts file that not every system has, marked.
func namesIn(hosts []byte) (lines []byte) {
	for _, line := range textfile.Lines(hosts) {
		entry, _, _ := strings.Cut(line.Text, "#")
		fields := slices.DeleteFunc(strings.Fields(entry), universalName.MatchString)
		if len(fields) < 2 {
			continue
		}
		if _, err := netip.ParseAddr(fields[0]); err == nil {
			lines = fmt.Appendln(lines, strings.Join(fields, " "), mark)
		}
	}
	return lines
}

func (l *Lender) hostsLoans() []*loan {
	if len(l.names) == 0 {
		return nil
	}
	return []*loan{{
		name: hostsFile, text: l.names, marked: markedLine, mode: 0o644, private: true,
		start: []byte(netbaseHosts), owner: "/var/lib/dpkg/info/netbase.postinst",
	}}
}
