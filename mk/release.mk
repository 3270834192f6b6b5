NOT_IN_TEST_ALL := test-all test-quick
SUITES ?= $(filter-out $(NOT_IN_TEST_ALL),lint $(shell sed -nE 's/^((test|e2e)[a-z0-9-]*):.*\#\# .*/\1/p' $(MAKEFILE_LIST)))
PART ?= 1/1

# These packages boot guests, run the Python tools, or make large filesystems.
NOT_QUICK := /agent$$|/packaging$$|/formats/(disk|output)$$|/base/|/imagefs$$|/boot$$|/cloud/|/uploadtest$$|/stepregistry$$|/test/
QUICK_BUILDS := ./test/engine ./test/authoring ./test/record

.PHONY: generate test-quick test-all

generate: ## Rewrite the golden plans and docs/library.md
	go test -count=1 ./test/release ./test/library -run '^TestGolden' -update

test-quick: test-setup ## Run the unit tests and the small builds
	go test -count=1 -vet=off $(QUICK_BUILDS) $$(go list ./... | grep -vE '$(NOT_QUICK)')

test-all: ## Run every suite that needs no internet, or SUITES, or the part PART=I/N of them, and print a table
	@scripts/run-suites '$(PART)' $(SUITES)
