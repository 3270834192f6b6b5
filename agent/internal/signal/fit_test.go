package signal

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ingot/ingot/agent/internal/deployment"
	"github.com/ingot/ingot/internal/template/pyjson"
)

func TestFitKeepsTheEndOfTheLogsWithinTheLimit(t *testing.T) {
	const limit = 2000
	random := rand.New(rand.NewPCG(1, 1))
	text := func() string {
		return strings.Repeat([]string{"x", "\x00", "é", "😀", "\n"}[random.IntN(5)], random.IntN(1<<random.IntN(13)))
	}
	for range 300 {
		output := pyjson.NewString(text())
		got := fit(deployment.Result{Outputs: []pyjson.Member{{Key: "o", Value: output}}, Stdout: text() + "end", Stderr: text()}.Data(), limit)
		kept, failed := pyjson.Equal(got.Get("o"), output), got.Get(deployment.StatusKey).Truthy()
		if len(got.JSON()) > limit || kept == failed || len(output.JSON()) < limit-300 && (!kept || !strings.HasSuffix(got.Get(deployment.StdoutKey).Text(), "end")) {
			t.Fatalf("an output of %d bytes gave %s", len(output.JSON()), got.JSON())
		}
	}
}
