.PHONY: bench-disk bench-rebuild test-layouts test-mounts

bench-disk: ## Time the disk writer on large trees and a large disk
	go test -count=1 ./formats/disk -run '^$$' -bench Write -benchtime 2x
	go test -count=1 ./formats/disk -run '^$$' -bench Scale -benchtime 1x

bench-rebuild: ## Time a first, an edited and an unchanged qcow2 of the system in the folder TREE
	go test -count=1 ./formats/disk -run '^$$' -bench Rebuild -benchtime 1x -tree "$${TREE:?name a folder}"

test-layouts: test-setup ## Check 100 random disk layouts and ext4 trees, and boot LVM, xfs, btrfs, logical partitions and 4K sectors
	scripts/install-packages scripts/packages/slow-disk.txt
	go test -count=1 -tags slow ./formats/disk -run "Random|Firmware" -seeds 100
	go test -tags slow -count=1 -timeout 90m -v -run '^TestBoot' ./test/layouts

test-mounts: test-setup ## As root, have the host's kernel mount, compare, change and grow each filesystem
	go test -count=1 -tags slow $(if $(filter 0,$(shell id -u)),-exec 'unshare --mount') ./formats/disk -run TheKernel
