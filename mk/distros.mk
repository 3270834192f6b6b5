# Each is ELEMENT or ELEMENT:RELEASE. rhel also needs DIB_LOCAL_IMAGE and a subscription.
VERIFY_DISTROS ?= debian debian-minimal debian:bookworm \
	ubuntu ubuntu:noble ubuntu-minimal ubuntu-minimal:noble \
	fedora fedora-container fedora-minimal \
	centos centos:9-stream centos-minimal centos-minimal:9-stream \
	rocky-container rocky-container:9 almalinux-container almalinux-container:9
VERIFY_LAYOUTS ?= mbr efi
VERIFY_RESULTS ?= dist/verify-distros

.PHONY: test-distros verify-distros list-verify-distros

test-distros: test-setup ## Boot imitations of Fedora, Rocky and Ubuntu and a container image, and run podman and buildah
	scripts/install-packages scripts/packages/slow-distros.txt
	go test -tags slow -count=1 -timeout 180m -v -run '^Test(Boot|RPM6|Engines|UbuntuMinimal)' ./test/distros

verify-distros: test-setup ## Build and boot each real distribution in VERIFY_DISTROS, and print a table (needs their servers)
	rm -f '$(VERIFY_RESULTS)/results.md'
	VERIFY_DISTROS='$(VERIFY_DISTROS)' VERIFY_LAYOUTS='$(VERIFY_LAYOUTS)' VERIFY_RESULTS='$(abspath $(VERIFY_RESULTS))' \
		go test -tags slow -count=1 -timeout 48h -v -run '^TestRealDistributions$$' ./test/distros; \
	status=$$?; cat '$(VERIFY_RESULTS)/results.md'; exit $$status

# The scheduled workflow starts a job for each.
list-verify-distros:
	@printf '%s\n' $(VERIFY_DISTROS)
