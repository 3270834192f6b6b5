//go:build slow

package distros_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ingot/ingot/internal/testkit/fixture"
	"github.com/ingot/ingot/internal/testkit/guest"
	"github.com/ingot/ingot/internal/testkit/site"
)

// inspectReal ends with the reason if the node is not as it should be.
const inspectReal = `
	. /etc/os-release
	echo "$PRETTY_NAME, Linux $(uname -r)"
	fail() { echo "$*" && exit 1; }
	[[ $ID == "$distribution" ]] || fail "the system is $ID"
	systemctl is-system-running --wait --quiet || fail "failed units: $(systemctl --failed --plain --no-legend | cut -d' ' -f1 | xargs)"
	grep -qF '` + builtArguments + `' /proc/cmdline || fail "the kernel's arguments are $(cat /proc/cmdline)"
	if command -v selinuxenabled >/dev/null && selinuxenabled; then
		[[ $(getenforce) == Enforcing && ! -e /.autorelabel ]] || fail 'SELinux is not enforcing, or wants a relabel'
		wrong=$(restorecon -nRv /usr)
		[[ ! $wrong ]] || fail "$(head -n 1 <<<"$wrong")"
	fi`

var firmwaresOf = map[string][]guest.Firmware{"mbr": {guest.BIOS}, "efi": {guest.BIOS, guest.UEFI}}

// TestRealDistributions needs the distributions' servers, so it runs only for
// what VERIFY_DISTROS lists, as ELEMENT or ELEMENT:RELEASE. It leaves the logs
// and a table of the results in the folder VERIFY_RESULTS.
func TestRealDistributions(t *testing.T) {
	choices, dir := strings.Fields(os.Getenv("VERIFY_DISTROS")), os.Getenv("VERIFY_RESULTS")
	if len(choices) == 0 || dir == "" {
		t.Skip("make verify-distros runs this")
	}
	fixture.Check(t, os.MkdirAll(dir, 0o755))
	table := verdicts{host: site.New(t).Run("bash", "-c",
		`. /etc/os-release && echo "$(ingot --version) on $PRETTY_NAME, Linux $(uname -rm), $(date -u +%F)"`)}
	for _, choice := range choices {
		for _, layout := range strings.Fields(os.Getenv("VERIFY_LAYOUTS")) {
			if firmwaresOf[layout] == nil {
				t.Fatalf("VERIFY_LAYOUTS has %q; use mbr or efi", layout)
			}
			row := verdict{choice: choice, layout: layout}
			t.Run(choice+"/"+layout, func(t *testing.T) {
				log := row.verify(t)
				name := strings.ReplaceAll(choice, ":", "-") + "-" + layout + ".log"
				fixture.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(log), 0o644))
				if row.fault != "" {
					t.Errorf("%s; see %s", row.fault, filepath.Join(dir, name))
				}
			})
			// After each row, so that a run that is cut short leaves what it found.
			table.rows = append(table.rows, row)
			fixture.Check(t, os.WriteFile(filepath.Join(dir, "results.md"), []byte(table.String()), 0o644))
		}
	}
}

// verdict is what became of one distribution on one layout.
type verdict struct {
	choice, layout string
	built          bool
	booted         map[guest.Firmware]bool
	system, fault  string
}

func (v *verdict) verify(t *testing.T) (log string) {
	element, release, _ := strings.Cut(v.choice, ":")
	distribution, _, _ := strings.Cut(element, "-")
	s := newBootSite(t)
	s.Set("DIB_RELEASE", release)
	s.Set("DIB_CLOUD_INIT_DATASOURCES", "NoCloud")
	if distribution != "debian" {
		s.Set("DIB_DISTRIBUTION_MIRROR", "")
	}
	if distribution == "rhel" {
		passOn(s, "DIB_LOCAL_IMAGE=", "DIB_YUM_REPO_CONF=", "REG_")
	}
	log, status := s.Try("disk-image-create", "-o", "real", "-u", element, "vm", "block-device-"+v.layout, "guest-probe")
	if v.built = status == 0; !v.built {
		v.fault = lastLines(log, 3)
		return log
	}

	v.booted = map[guest.Firmware]bool{}
	for _, firmware := range firmwaresOf[v.layout] {
		report, err := guest.Machine{
			Image: s.Path("real.qcow2"), Firmware: firmware, Timeout: time.Hour,
			Seed: map[string]string{"meta-data": "instance-id: real\n", "user-data": "#cloud-config\n"},
			// Release 10 of Red Hat's family needs x86-64-v3.
			Extra: []string{"-cpu", "max"},
		}.Try(t, "distribution="+distribution+inspectReal)
		system, _, _ := strings.Cut(report, "\n")
		v.system, v.booted[firmware] = cmp.Or(v.system, system), err == nil
		if err != nil {
			report = err.Error()
			v.fault = cmp.Or(v.fault, lastLines(report, 1))
		}
		log += fmt.Sprintf("\nBoot by %s:\n%s\n", firmware, report)
	}
	return log
}

func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], " ")
}

// verdicts prints as Markdown.
type verdicts struct {
	host string
	rows []verdict
}

func (v verdicts) String() string {
	text := v.host + "\n| Element | Layout | Build | BIOS | UEFI | System | Fault |\n|---|---|---|---|---|---|---|\n"
	word := map[bool]string{true: "ok", false: "**failed**"}
	for _, row := range v.rows {
		cells := []string{row.choice, row.layout, word[row.built]}
		for _, firmware := range firmwaresOf["efi"] {
			cell := ""
			if booted, tried := row.booted[firmware]; tried {
				cell = word[booted]
			}
			cells = append(cells, cell)
		}
		fault := strings.Join(strings.Fields(strings.ReplaceAll(row.fault, "|", `\|`)), " ")
		text += "| " + strings.Join(append(cells, row.system, fault), " | ") + " |\n"
	}
	return text
}

// passOn gives the site those of the caller's variables that start with a prefix.
func passOn(s *site.Site, prefixes ...string) {
	for _, variable := range os.Environ() {
		for _, prefix := range prefixes {
			if strings.HasPrefix(variable, prefix) {
				s.Env = append(s.Env, variable)
			}
		}
	}
}
