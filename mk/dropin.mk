.PHONY: test-dropin

test-dropin: test-setup ## As root, compare a build with that of Debian's disk-image-create
	scripts/install-packages scripts/packages/slow-dropin.txt
	go test -tags slow -count=1 -v ./test/dropin
