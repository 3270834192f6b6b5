package dibcli

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ingot/ingot/agent"
)

func TestEveryCommandIsInstalled(t *testing.T) {
	builder, node := slices.Sorted(maps.Keys(commands)), slices.Sorted(slices.Values(agent.Names()))
	for _, name := range builder {
		if _, err := os.Stat("../../" + name + "/main.go"); err != nil {
			t.Errorf("go install would not give %s: %v", name, err)
		}
	}
	builder = slices.DeleteFunc(builder, func(name string) bool { return name == "disk-image-create" })
	want := "disk-image-create " + strings.Join(builder, " ") + "\ningot-agent " + strings.Join(node, " ") + "\n"
	if got, err := os.ReadFile("../../../packaging/links.txt"); string(got) != want {
		t.Errorf("packaging/links.txt (%v) should hold:\n%s", err, want)
	}
}
