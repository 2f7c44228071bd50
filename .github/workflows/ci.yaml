name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "~1.27.5"
          cache-dependency-path: "**/go.sum"
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces that the end-to-end tests run in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: sudo .ci/images

  advisories:
    uses: ./.github/workflows/advisories.yaml

  release:
    if: github.ref_type == 'tag'
    needs: [test, images, advisories]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the release notes list the commits since the last tag
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "~1.27.5" # earlier ones have advisories
          check-latest: true
          cache: false
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: "~> v2"
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          GOFLAGS: -trimpath

  publish:
    if: github.ref_type == 'tag'
    needs: [test, images, advisories]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Log in to GitHub's registry
        env:
          TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          printenv TOKEN | sudo buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io
          printenv TOKEN | sudo helm registry login --username "$GITHUB_ACTOR" --password-stdin ghcr.io
      - name: Publish the images and the chart
        run: >-
          sudo .ci/publish "ghcr.io/$GITHUB_REPOSITORY_OWNER" "$GITHUB_REF_NAME"
          --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
