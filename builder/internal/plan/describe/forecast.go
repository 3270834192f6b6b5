package describe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ingot/ingot/internal/buildrecord"
)

// Fate is what would become of a step.
type Fate string

// The fates. A step that is Cached still runs if a server has something new for it.
const (
	Cached Fate = "cached"
	Runs   Fate = "runs"
	// MayRun runs if something before it leaves another image.
	MayRun Fate = "may-run"
)

// Outlook is one step of a Forecast.
type Outlook struct {
	Step    string              `json:"step"`
	InImage bool                `json:"in_image"`
	Fate    Fate                `json:"fate"`
	Causes  []buildrecord.Cause `json:"causes,omitempty"`
}

// Forecast is what the cache would do with each step of a build.
type Forecast []Outlook

// WriteJSON prints the forecast for programs.
func (f Forecast) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Format int      `json:"format"`
		Steps  Forecast `json:"steps"`
	}{Format, f})
}

// WriteText leaves out the built-in hooks that always run on the host.
func (f Forecast) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, step := range f {
		if slices.Contains(step.Causes, buildrecord.Cause{Kind: buildrecord.AlwaysRuns}) {
			continue
		}
		note := cmp.Or(buildrecord.Verdict{Cached: step.Fate == Cached, Causes: step.Causes}.Note(), "runs")
		if step.Fate == MayRun {
			note = "may run" + strings.TrimPrefix(note, "runs")
		}
		fmt.Fprintf(table, "%s\t%s\n", step.Step, note)
	}
	fmt.Fprintln(table, "\nA cached step still runs if a server, or a hook on the host, has something new for it.")
	return table.Flush()
}
