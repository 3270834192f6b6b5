.PHONY: test-selinux bench-selinux

test-selinux: test-setup ## Boot Debian with SELinux enforcing and dracut from xfs on thin LVM, and deploy to it
	echo socat | scripts/install-packages -
	go test -tags slow -count=1 -timeout 60m -v -run '^TestDebian' ./test/selinux

bench-selinux: ## Time labelling; with FILE_CONTEXTS=PATH, also judge those rules against libselinux
	go test -tags slow -count=1 -timeout 60m -v -run '^TestRealPolicy$$' -bench . ./builder/internal/finish/selinux
