.PHONY: test-bases-slow bench-bases

test-bases-slow: ## Check the filesystem readers against the kernel (needs root and loop devices)
	go test -tags slow -count=1 -timeout 30m ./builder/internal/base/...

bench-bases: ## Time reading and extracting each kind of base image
	go test -count=1 -run '^$$' -bench . -benchtime 3x ./builder/internal/base/cloudimage
