.PHONY: test-inspect bench-inspect

test-inspect: test-setup ## Compare ls, cat and diff with a guest, boot a customised image, and have trivy read the SBOM
	scripts/install-packages scripts/packages/slow-disk.txt
	PATH="$$PWD/.tools/trivy/bin:$$PATH"; command -v trivy >/dev/null || \
		micromamba create --quiet --yes --prefix "$$PWD/.tools/trivy" --channel conda-forge trivy; \
	go test -tags slow -count=1 -timeout 90m -v ./test/inspect

bench-inspect: test-setup ## As root, time reading one file of a Debian image beside Debian's virt-cat
	scripts/install-packages scripts/packages/slow-inspect.txt
	go test -tags slow -count=1 -run '^$$' -bench AgainstVirtCat -benchtime 1x -timeout 60m ./test/inspect
