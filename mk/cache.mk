.PHONY: test-cache bench bench-scale

test-cache: test-setup ## Compare cached and uncached builds over 40 series of edits, and update mirrors under real apt and dnf
	scripts/install-packages scripts/packages/slow-distros.txt
	go test -tags slow -count=1 -timeout 60m ./test/cache -seeds 40

BENCH ?= AgainstUpstream|Pipeline

bench: test-setup ## As root, time builds beside Debian's diskimage-builder, and a pipeline with downloads
	scripts/install-packages scripts/packages/slow-dropin.txt
	go test -count=1 -run '^$$' -bench "$(BENCH)" -benchtime 1x -timeout 60m ./test/bench

bench-scale: test-setup ## Time and weigh the builder on 17,000 and on 170,000 files
	go test -count=1 -run '^$$' -bench Scale -benchtime 1x -timeout 60m ./test/bench
