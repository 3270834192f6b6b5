PREFIX ?= /usr/local

.PHONY: install packages test-packages

install: ## Install the builder, ingot and the agents for images in PREFIX (default /usr/local)
	VERSION='$(VERSION)' packaging/ingot/stage '$(DESTDIR)/' "$$(realpath -m '$(PREFIX)')"

packages: ## Build tarballs, wheels, debs and rpms for amd64 and arm64 in dist/
	packaging/build dist $(VERSION)

test-packages: test-setup ## Build the packages, install them outside the checkout, and build and boot an image with them
	scripts/install-packages scripts/packages/slow-packages.txt
	go test -tags slow -count=1 -timeout 60m -v ./packaging
