# Builds and boots each distribution from its vendor's servers, which change without notice.
name: verify-distros
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions: {contents: read}
jobs:
  list:
    runs-on: ubuntu-24.04
    outputs:
      choices: ${{ steps.list.outputs.choices }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        run: echo "choices=$(make --silent list-verify-distros | jq --raw-input . | jq --slurp --compact-output .)" >>"$GITHUB_OUTPUT"
  verify:
    needs: list
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        choice: ${{ fromJSON(needs.list.outputs.choices) }}
    env:
      VERIFY_DISTROS: ${{ matrix.choice }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      # Tests build in temporary folders, which the package's AppArmor profile does not cover.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make verify-distros
      - if: always()
        run: cat dist/verify-distros/results.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: "logs-${{ strategy.job-index }}", path: dist/verify-distros}
