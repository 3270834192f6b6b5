.PHONY: test-hosts

test-hosts: test-setup ## Build in a guest, under Podman and Docker, and from the wheel as wrappers do
	scripts/install-packages scripts/packages/slow-hosts.txt
	go test -tags slow -count=1 -timeout 180m -v ./test/hosts
