package deployment

import (
	"strings"

	"github.com/ingot/ingot/internal/template/pyjson"
)

// The keys of a signal that Heat itself understands.
const (
	StdoutKey = "deploy_stdout"
	StderrKey = "deploy_stderr"
	StatusKey = "deploy_status_code"
)

// MaxLog is how much of the end of a program's stdout, and of its stderr, is kept.
const MaxLog = 1 << 20

// Result is what a hook reports.
type Result struct {
	Outputs        []pyjson.Member
	Stdout, Stderr string
	Status         int
}

// Data returns the result as the body of a signal.
func (r Result) Data() pyjson.Value {
	return pyjson.NewObject(r.Outputs...).
		With(StdoutKey, pyjson.NewString(r.Stdout)).
		With(StderrKey, pyjson.NewString(r.Stderr)).
		With(StatusKey, pyjson.NewInt(r.Status))
}

// Fail returns signal data that reports failure, with the reason as the last
// line of its stderr.
func Fail(data pyjson.Value, status int, reason string) pyjson.Value {
	stderr := data.Get(StderrKey).Text()
	if stderr != "" && !strings.HasSuffix(stderr, "\n") {
		stderr += "\n"
	}
	return data.
		With(StdoutKey, pyjson.NewString(data.Get(StdoutKey).Text())).
		With(StderrKey, pyjson.NewString(stderr+"ingot-agent: "+reason+"\n")).
		With(StatusKey, pyjson.NewInt(status))
}

// FailedBy reports whether Heat takes the data for a failure: its status is not
// zero, or it has an output that the template marks as error_output.
func (d Deployment) FailedBy(data pyjson.Value) bool {
	for _, output := range d.Document.Get("outputs").Items() {
		if _, given := data.Find(output.Get("name").Text()); given && output.Get("error_output").Truthy() {
			return true
		}
	}
	status := data.Get(StatusKey)
	return status.Truthy() && status.Text() != "0"
}
