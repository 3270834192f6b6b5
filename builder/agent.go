package builder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ingot/ingot/builder/internal/plan/agentbinary"
)

// agentElement installs the node agent, which it expects in the hooks tree as
// agentInHooks.
const (
	agentElement = "ingot-agent"
	agentInHooks = hooksDir + "/ingot-agent.bin"
)

func (p *plan) planAgent() {
	if !slices.Contains(p.names(), agentElement) {
		return
	}
	self, err := os.Executable()
	if err == nil {
		p.agent, err = agentbinary.Find(filepath.Dir(self), p.arch)
	}
	if err != nil {
		p.problem(fmt.Errorf("element %s: %w", agentElement, err))
	}
}

// offerAgent uses the hooks tree because only the steps that open a file there
// depend on it: a new agent does not make the cache install packages again.
func (b *build) offerAgent() error {
	if b.agent == "" {
		return nil
	}
	program, err := os.ReadFile(b.agent)
	if err != nil {
		return fmt.Errorf("read the node agent: %w", err)
	}
	return os.WriteFile(agentInHooks, program, 0o755)
}
