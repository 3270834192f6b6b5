.PHONY: test-company

test-company: test-setup ## Follow docs/guides/site-image.md: real Debian through an https mirror with a private CA
	go test -tags slow -count=1 -timeout 60m -v ./test/company
