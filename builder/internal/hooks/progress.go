package hooks

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ingot/ingot/internal/fetch/download"
)

// progressVariable asks Ingot's own tools to print progress lines.
const progressVariable = "INGOT_PROGRESS"

var (
	// Reading apt's ordinary output gives a bar to any hook that calls it.
	aptTotal = regexp.MustCompile(`^Need to get ([\d.,]+) ([kMG]?B)`)
	aptItem  = regexp.MustCompile(`^Get:\d+ .*\[([\d.,]+) ([kMG]?B)\]$`)
	aptUnits = map[string]float64{"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}
)

// progressParser finds the progress of downloads in hooks' output.
type progressParser struct{ done, total int64 }

// parse reports any progress in line, and whether that is all the line is for.
func (p *progressParser) parse(line string, report func(label string, done, total int64)) (consumed bool) {
	const label = "packages"
	if own, isReport := download.ReadReport(line); isReport {
		report(own.Label, own.Done, own.Total)
		return true
	}
	if match := aptTotal.FindStringSubmatch(line); match != nil {
		p.done, p.total = 0, aptSize(match)
	} else if p.total == 0 {
		return false
	} else if match := aptItem.FindStringSubmatch(line); match != nil {
		// apt prints an item as it starts, so only those before it are done.
		report(label, min(p.done, p.total-1), p.total)
		p.done += aptSize(match)
	} else if strings.HasPrefix(line, "Fetched ") {
		report(label, p.total, p.total)
		p.total = 0
	}
	return false
}

func aptSize(match []string) int64 {
	number, _ := strconv.ParseFloat(strings.ReplaceAll(match[1], ",", ""), 64)
	return int64(number * aptUnits[match[2]])
}
