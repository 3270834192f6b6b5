package ingotcli

import (
	"encoding/json"
	"io"
)

// writeJSON indents a report that people read too.
func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
