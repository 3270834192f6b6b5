.PHONY: generate

generate: ## Rewrite the golden plans
	go test -count=1 ./test/release -run '^TestGolden' -update
