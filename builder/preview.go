package builder

import (
	"fmt"
	"io"

	"github.com/ingot/ingot/builder/internal/cache"
	"github.com/ingot/ingot/builder/internal/plan"
	"github.com/ingot/ingot/builder/internal/plan/describe"
)

// WritePlan prints what [Build] would do, in the format text, json, dot or
// mermaid. It needs no privileges, runs no hook and changes nothing. Mistakes
// come as from Build, but what only this host lacks is among the warnings.
func WritePlan(w io.Writer, options Options, format string) (warnings []string, err error) {
	if err := describe.CheckForm(format); err != nil {
		return nil, err
	}
	preview, err := plan.MakePreview(options.request())
	if err != nil {
		return nil, err
	}
	return preview.Outline.Warnings, preview.Outline.Write(w, format)
}

// WriteForecast is [WritePlan] for what the cache would do with each step, in
// the format text or json. It compares the request with the image's last build,
// and asks no server.
func WriteForecast(w io.Writer, options Options, format string) (warnings []string, err error) {
	if format != "text" && format != "json" {
		return nil, fmt.Errorf("a forecast has no format %q; choose text or json", format)
	}
	preview, err := plan.MakePreview(options.request())
	if err != nil {
		return nil, err
	}
	forecast, err := cache.Forecast(preview)
	switch {
	case err != nil:
		return nil, err
	case format == "json":
		return preview.Outline.Warnings, forecast.WriteJSON(w)
	}
	return preview.Outline.Warnings, forecast.WriteText(w)
}
