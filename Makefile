export CGO_ENABLED := 0

BIN     ?= bin
VERSION ?= $(shell packaging/version)
GO_BUILD = go build -ldflags '-s -w -X github.com/ingot/ingot/internal/version.stamped=$(VERSION)'

.PHONY: build demo test test-boot lint host-setup test-setup help clean

build: ## Put the static binaries and their links in bin/
	$(GO_BUILD) -o '$(BIN)/' ./cmd/disk-image-create ./cmd/ingot ./cmd/ingot-agent
	packaging/link '$(BIN)'

demo: host-setup build ## Build a bootable demo.qcow2, installing what the host lacks
	$(BIN)/disk-image-create -o demo debian vm block-device-efi devuser

test: test-setup ## Run the tests, installing what the host lacks
	go test -count=1 -timeout 60m ./...

test-boot: test-setup ## Also boot MBR, Secure Boot and trixie images, and upgrade one on the node
	go test -count=1 -tags slow -timeout 120m -v -run '^TestBoot' ./test/boot

lint: ## Run go vet, golangci-lint and shellcheck
	scripts/lint

host-setup:
	scripts/install-packages scripts/packages/host.txt
	scripts/setup-account

test-setup:
	scripts/install-packages scripts/packages/host.txt scripts/packages/test-*.txt
	scripts/setup-account --for-tests

help: ## List these targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 20

clean: ## Remove what make built
	rm -rf bin dist .tools

include $(wildcard mk/*.mk)
