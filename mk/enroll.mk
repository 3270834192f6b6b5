.PHONY: test-enroll test-network

test-enroll: ## Enrol servers with real Heat and sshd in network namespaces (needs root)
	scripts/install-packages scripts/packages/slow-network.txt scripts/packages/slow-agent.txt
	go test -tags slow -count=1 -timeout 30m ./cmd/internal/ingotcli/enrolltest

test-network: ## Drive real ifupdown, NetworkManager and Open vSwitch in namespaces (needs root)
	scripts/install-packages scripts/packages/slow-network.txt
	go test -tags slow -count=1 ./agent/internal/netconfig/livetest
