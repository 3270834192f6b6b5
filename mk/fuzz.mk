FUZZTIME ?= 2m
FUZZ_PACKAGES ?= ./...

.PHONY: fuzz test-race

# Left to itself, Go spends most of the time shrinking inputs that have not failed.
fuzz: test-setup ## Run each fuzz target of FUZZ_PACKAGES for FUZZTIME (default 2m)
	set -e; go test -count=1 -list '^Fuzz' $(FUZZ_PACKAGES) | \
	awk '/^Fuzz/ { targets[n++] = $$1 } /^ok/ { while (n) print $$2, targets[--n] }' | \
	while read -r package target; do go test -count=1 -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $$package; done

test-race: test-setup ## Run the tests, but for the boots, under the race detector
	CGO_ENABLED=1 go test -count=1 -race -timeout 60m $$(go list ./... | grep -v /test/boot)
