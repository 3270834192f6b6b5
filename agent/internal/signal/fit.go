package signal

import (
	"fmt"
	"os"
	"sort"
	"strconv"
	"strings"

	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const (
	limitVariable = "HEAT_CONFIG_MAX_SIGNAL_BYTES"
	// These stay under the defaults of Heat's max_json_body_size and of Zaqar's
	// max_messages_post_size.
	heatLimit, zaqarLimit = 950_000, 250_000
	smallestLimit         = 1000
	smallestLogs          = 200
	cutNote               = "[earlier output dropped]\n"
)

func limitOf(transport Transport) (int, error) {
	limit := heatLimit
	if transport == ByZaqar {
		limit = zaqarLimit
	}
	if text := os.Getenv(limitVariable); text != "" {
		if limit, _ = strconv.Atoi(text); limit < smallestLimit {
			return 0, fmt.Errorf("%s must be a number of at least %d", limitVariable, smallestLimit)
		}
	}
	return limit, nil
}

// nextLimit is the size to try after refused was too large, or 0 if it is small
// already. The logs are halved until they are gone; only then do the outputs go.
func nextLimit(refused pyjson.Value, limit int) int {
	size, bare := min(limit, len(refused.JSON())), len(keepLogs(refused, 0).JSON())
	switch {
	case size <= smallestLimit:
		return 0
	case size-bare > smallestLogs:
		return (size + bare) / 2
	case size > bare:
		return max(bare, smallestLimit)
	}
	return max(size/2, smallestLimit)
}

// fit makes data at most limit bytes of JSON by cutting the start off its logs.
// If the outputs alone are too large, it reports failure in their place: the
// server would refuse them for ever, and the stack would hang.
func fit(data pyjson.Value, limit int) pyjson.Value {
	fits := func(keep int) bool { return len(keepLogs(data, keep).JSON()) <= limit }
	if len(data.JSON()) <= limit {
		return data
	}
	if !fits(0) {
		logs := deployment.Result{Stdout: data.Get(deployment.StdoutKey).Text(), Stderr: data.Get(deployment.StderrKey).Text()}
		reason := fmt.Sprintf("the outputs exceed the %d bytes that a signal may hold; make them smaller, or raise the server's limit and %s", limit, limitVariable)
		data = deployment.Fail(logs.Data(), 1, reason)
	}
	return keepLogs(data, sort.Search(limit, func(keep int) bool { return !fits(keep + 1) }))
}

// keepLogs cuts each log to its last bytes, so a short stderr survives a long stdout.
func keepLogs(data pyjson.Value, keep int) pyjson.Value {
	for _, key := range []string{deployment.StdoutKey, deployment.StderrKey} {
		if log := data.Get(key).Text(); len(log) > keep+len(cutNote) {
			data = data.With(key, pyjson.NewString(cutNote+strings.ToValidUTF8(log[len(log)-keep:], "")))
		}
	}
	return data
}
