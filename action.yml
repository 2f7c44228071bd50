name: argocd-loom diff
description: Comments on a pull request with what Argo CD will deploy.

inputs:
  helm-version:
    description: A Helm release to install and render charts with, such as v3.19.4 for Argo CD 3.4 or older. The default is the built-in Helm 4.
    default: ""
  policy:
    description: The policy's path in the base branch. Without that file, nothing outside the repository is reachable.
    default: .github/argocd-loom/policy.yaml
  config:
    description: A path in the base branch, to use in place of .argocd-loom.yaml.
    default: ""
  args:
    description: More arguments for argocd-loom diff, one on each line.
    default: ""
  check:
    description: Whether to add what the change would make a sync fail on, as diff --check does. A new finding fails the job.
    default: "false"
  cache:
    description: Whether to keep charts between runs. Anyone who can open a pull request can read them.
    default: "true"
  comment:
    description: Whether to comment. The report is always in the job's summary.
    default: "true"
  comment-name:
    description: Tells the comments apart, where several jobs use this action.
    default: diff
  token:
    description: The token that comments.
    default: ${{ github.token }}
  token-user:
    description: The login that the token comments as. Only its comments are updated.
    default: github-actions[bot]

outputs:
  exit-code:
    description: 0 if nothing changes, 1 if something does, 2 if the diff is not complete or has new findings.
    value: ${{ steps.diff.outputs.exit-code }}
  report:
    description: The path of the Markdown report.
    value: ${{ steps.diff.outputs.report }}

# Inputs reach the scripts only as variables, so none can become a command.
runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        CACHE: ${{ inputs.cache }}
        CHECK: ${{ inputs.check }}
        COMMENT: ${{ inputs.comment }}
      run: '"$GITHUB_ACTION_PATH/.github/action/prepare.sh"'

    - uses: actions/checkout@v5
      with:
        path: argocd-loom-checkout
        fetch-depth: 0 # every branch, tag and commit, since an Application can name any
        persist-credentials: false
    - id: helm
      if: inputs.helm-version != ''
      uses: azure/setup-helm@v4
      with:
        version: ${{ inputs.helm-version }}

    - id: binary
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/argocd-loom/bin
        key: argocd-loom-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.source }}
    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: "~1.27.5"
        cache: false
    - id: build
      if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -ldflags '-s -w' -o "$RUNNER_TEMP/argocd-loom/bin/" ./cmd/argocd-loom
    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/argocd-loom/bin
        key: ${{ steps.binary.outputs.cache-primary-key }}

    - id: charts
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/argocd-loom/cache/charts-v1/*.chart
        key: argocd-loom-charts-newest
        restore-keys: argocd-loom-charts-
    - id: diff
      shell: bash
      working-directory: argocd-loom-checkout
      env:
        POLICY: ${{ inputs.policy }}
        CONFIG: ${{ inputs.config }}
        CHECK: ${{ inputs.check }}
        HELM_BINARY: ${{ steps.helm.outputs.helm-path }}
        DIFF_ARGS: ${{ inputs.args }}
      run: '"$GITHUB_ACTION_PATH/.github/action/diff.sh"'
    - if: ${{ !cancelled() && inputs.cache == 'true' && steps.diff.outputs.charts-key && steps.diff.outputs.charts-key != steps.charts.outputs.cache-matched-key }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/argocd-loom/cache/charts-v1/*.chart
        key: ${{ steps.diff.outputs.charts-key }}

    # Also after a failure, so that the report on an earlier commit does not stay. A fork's token cannot comment.
    - id: comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        TOKEN_USER: ${{ inputs.token-user }}
        COMMENT_NAME: ${{ inputs.comment-name }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        COMMIT: ${{ github.event.pull_request.head.sha }}
        REPORT: ${{ steps.diff.outputs.report }}
      run: '"$GITHUB_ACTION_PATH/.github/action/comment.sh"'
