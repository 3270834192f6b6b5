.PHONY: bench-disk test-layouts

bench-disk: ## Time the disk writer on large trees and a large disk
	go test -count=1 ./formats/disk -run '^$$' -bench Write -benchtime 2x

test-layouts: test-setup ## Check 100 random disk layouts, and boot LVM, xfs, btrfs, logical partitions and 4K sectors
	scripts/install-packages scripts/packages/slow-disk.txt
	go test -count=1 -tags slow ./formats/disk -run "RandomLayouts|Firmware" -seeds 100
	go test -tags slow -count=1 -timeout 90m -v -run '^TestBoot' ./test/layouts
