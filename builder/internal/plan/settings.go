package plan

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/ingot/ingot/internal/host/arch"
	"github.com/ingot/ingot/internal/text/textfile"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// setting returns the first of a flag's value, its variable's and a default.
// Hooks find the result in the variable, as they do under diskimage-builder.
func (p *planner) setting(flag, variable, fallback string) string {
	value := cmp.Or(flag, p.Call.Env[variable], fallback)
	if value != "" {
		p.Env[variable] = value
	}
	return value
}

// switchText spells a flag that takes no value as its variable would be set.
func switchText(flag bool) string {
	if flag {
		return "1"
	}
	return ""
}

// enabled reports whether a flag is given, or its variable is anything but 0.
func (p *planner) enabled(flag bool, variable string) bool {
	return cmp.Or(p.setting(switchText(flag), variable, ""), "0") != "0"
}

// number is a setting that counts some unit.
type number struct {
	flag, variable, fallback string
	unit                     string
	unitSize                 int64
}

var (
	withUnit  = regexp.MustCompile(`(?i)^([\d.]+) *([KMGT])(i?B)?$`)
	unitBytes = map[string]float64{"KiB": 1 << 10, "MiB": mebibyte, "GiB": gibibyte, "TiB": 1 << 40}
)

// cutUnit reads a size such as 3GB, in which diskimage-builder too finds 3 GiB.
// scale turns the digits into the number's own unit.
func (n number) cutUnit(text string) (digits string, scale float64) {
	match := withUnit.FindStringSubmatch(text)
	if match == nil || unitBytes[n.unit] == 0 {
		return text, 1
	}
	return match[1], unitBytes[strings.ToUpper(match[2])+"iB"] / unitBytes[n.unit]
}

// amount reads a number's setting, and multiplies it by the unit. Unset, it is 0.
func (p *planner) amount(flagValue string, n number) (amount int64, given bool) {
	text := strings.TrimSpace(p.setting(flagValue, n.variable, n.fallback))
	if text == "" {
		return 0, false
	}
	digits, scale := n.cutUnit(text)
	count, err := strconv.ParseFloat(digits, 64)
	if value := count * scale * float64(n.unitSize); err == nil && value >= 0 && value < math.MaxInt64/2 {
		return int64(value), true
	}
	name := n.variable
	if n.flag != "" {
		name = n.flag + " (" + n.variable + ")"
	}
	p.problem(fmt.Errorf("%s is %q; give a plain number of %s", name, text, n.unit))
	return 0, true
}

// readGeneralSettings reads those that belong to no one part of the plan.
func (p *planner) readGeneralSettings() {
	r := p.request
	defaultArch := runtime.GOARCH
	if p.existing != nil {
		defaultArch = cmp.Or(p.existing.Arch, defaultArch)
	}
	p.Arch = arch.Of(p.setting(r.Arch, "ARCH", defaultArch)).Debian
	p.Packages, p.InstallTypeScript = textfile.Items(r.Packages...), r.installTypeScript()
	// Left unset otherwise, so that an element can still give its own default.
	if p.Call.Env[installTypeVariable] != "" {
		p.setting(r.InstallType, installTypeVariable, "")
	}
	trace, _ := strconv.Atoi(p.Call.Env["DIB_DEBUG_TRACE"])
	p.Env["DIB_DEBUG_TRACE"] = strconv.Itoa(trace + r.Trace)
	if p.enabled(false, "DIB_SHOW_IMAGE_USAGE") {
		if p.SizeReport = LargeSizes; p.enabled(false, "DIB_SHOW_IMAGE_USAGE_FULL") {
			p.SizeReport = AllSizes
		}
	}
	p.readEpoch()
	p.readWorkArea()
}

func (p *planner) readEpoch() {
	const variable = "SOURCE_DATE_EPOCH"
	var seconds int64
	if seconds, p.Reproducible = p.amount("", number{variable: variable, unit: "seconds since 1970", unitSize: 1}); !p.Reproducible {
		p.Time = time.Now()
		return
	}
	// Hooks hand it to programs that take nothing but digits.
	p.Time, p.Env[variable] = time.Unix(seconds, 0), fmt.Sprint(seconds)
	if p.Time.After(time.Now()) {
		p.warn(fmt.Sprintf(
			"%s is %s, which is in the future, so files keep the time of this build and the next will differ; give a past time in seconds",
			variable, p.Time.UTC().Format(time.DateTime)))
	}
}
