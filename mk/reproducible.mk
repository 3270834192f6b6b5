.PHONY: test-reproducible
test-reproducible: test-setup ## Build Debian twice, uncached and as two users, and compare the bytes; check --lock with real apt
	go test -count=1 -tags slow -timeout 60m -v ./test/reproducible
