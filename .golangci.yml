version: "2"
run:
  tests: true
  allow-parallel-runners: true
  build-tags: [slow, packaging]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, unconvert]
  settings:
    depguard:
      rules:
        only-commands-import-the-builder:
          files: ["$all", "!${config-path}/cmd/**", "!${config-path}/test/**", "!${config-path}/builder/*_test.go"]
          deny:
            - pkg: github.com/ingot/ingot/builder$
              desc: imports point down, and only cmd/ and test/ stand above the builder
        internal-stands-below:
          files: ["${config-path}/internal/**"]
          list-mode: lax
          allow: [github.com/ingot/ingot/internal/, github.com/ingot/ingot/formats/tree$]
          deny:
            - pkg: github.com/ingot/ingot/
              desc: internal/ imports no public package but formats/tree
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
