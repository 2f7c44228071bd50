name: Advisories

on:
  workflow_call:
  # They are published whether or not the code changes.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  govulncheck:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "~1.27.5" # as the release is built
          check-latest: true
          cache: false
      - run: .ci/advisories
