AGENT_SEEDS ?= 1-100

.PHONY: agent-amd64 agent-arm64
agent-amd64: ## Build the node agent for amd64 images, on a host of another kind
agent-arm64: ## Build the node agent for arm64 images, on a host of another kind
agent-amd64 agent-arm64: agent-%:
	GOOS=linux GOARCH=$* $(GO_BUILD) -o '$(BIN)/ingot-agent-$*' ./cmd/ingot-agent

.PHONY: test-heat
test-heat: ## Test the agent with real Keystone, Heat, Swift, Zaqar, Puppet, Ansible and cfn-init, and kill it 200 times
	scripts/install-packages scripts/packages/slow-agent.txt
	go test -tags slow -count=1 -timeout 40m -run 'TestReal|TestTwoHundredKills' ./agent

.PHONY: test-agent-seeds
test-agent-seeds: ## Compare the agent with the Python tools for the seeds in AGENT_SEEDS (default 1-100)
	scripts/install-packages scripts/packages/test-agent.txt
	INGOT_AGENT_SEEDS=$(AGENT_SEEDS) go test -count=1 -timeout 0 -run 'MatchP|MatchesP' ./agent

.PHONY: bench-agent
bench-agent: ## Measure the agent's speed, memory and size beside the Python tools
	scripts/install-packages scripts/packages/test-agent.txt
	@set -eu; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	go build -trimpath -ldflags '-s -w' -o "$$work/ingot-agent" ./cmd/ingot-agent; \
	INGOT_AGENT=$$work/ingot-agent go test -count=1 -run '^$$' -bench . -benchtime 10x ./agent
