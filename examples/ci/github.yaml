# Comments on each pull request with what it will deploy.
#
# Copy this to .github/workflows/, and policy.yaml to .github/argocd-loom/. In
# `uses`, name your copy of argocd-loom, at the commit that your sidecar runs.
name: Diff

on:
  pull_request:
  # Pull requests can read only their own caches and those of their base and the default branch.
  push:
    branches: [main]

permissions: {}

concurrency:
  group: diff-${{ github.ref }}
  cancel-in-progress: true

jobs:
  diff:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: YOUR-ORG/argocd-loom@COMMIT
        # For Argo CD 3.4 or older, name the Helm that `argocd version` shows for your server:
        # with: {helm-version: v3.19.4}
