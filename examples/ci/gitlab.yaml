# Comments on each merge request with what it will deploy.
#
# Copy this to .gitlab/argocd-loom/ with policy.yaml, and include it from .gitlab-ci.yml.
# Set the masked variable ARGOCD_LOOM_TOKEN to a project access token with the scope api.

.argocd-loom:
  stage: test
  interruptible: true
  rules:
    # A fork's pipeline has neither the target branch nor the token.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_PROJECT_ID == $CI_PROJECT_ID
      when: always
  variables:
    # GitLab keeps caches in the project's folder, so the repository goes to another.
    GIT_STRATEGY: none

argocd-loom-diff:
  extends: .argocd-loom
  needs: []
  image:
    # Your sidecar's own image, so that argocd-loom is the one that deploys.
    # For Argo CD 3.4 or older, set `helmBinary: /usr/local/bin/helm` in the policy.
    name: registry.example.com/platform/argocd-loom:1.0
    entrypoint: [""]
  variables:
    POLICY: .gitlab/argocd-loom/policy.yaml
  cache:
    key: argocd-loom-charts
    paths: [.argocd-loom-cache/charts-v1/]
    when: always
  artifacts:
    paths: [argocd-loom-$CI_PIPELINE_ID.md]
    when: always
    expire_in: 1 week
  script:
    - |
      set -eu
      unset ARGOCD_LOOM_TOKEN
      work=$(mktemp -d)
      git init --quiet "$work/repository"
      cd "$work/repository"
      git remote add origin "$CI_PROJECT_URL.git"
      # Every branch, tag and commit, since an Application can name any.
      git fetch --quiet --tags "$CI_REPOSITORY_URL" '+refs/heads/*:refs/remotes/origin/*' "$CI_COMMIT_SHA"
      git switch --quiet --detach "$CI_COMMIT_SHA"

      # The target branch's policy, so that a merge request cannot grant itself more.
      base=refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
      set --
      if git cat-file -e "$base:$POLICY" 2>/dev/null; then
        git cat-file blob "$base:$POLICY" >"$work/policy.yaml"
        set -- --policy "$work/policy.yaml"
      else
        echo "The target branch has no $POLICY, so the diff runs without --policy."
      fi

      code=0 report=$CI_PROJECT_DIR/argocd-loom-$CI_PIPELINE_ID.md
      argocd-loom diff "$@" --base "$base" --cache-dir "$CI_PROJECT_DIR/.argocd-loom-cache" --output markdown >"$report" || code=$?
      # 1 only means that something changes.
      if [ "$code" -gt 1 ] || [ ! -s "$report" ]; then
        echo 'The diff is not complete. The report, or the lines above, say why.'
        exit 2
      fi

# It runs after a failure too, so that the report on an earlier commit does not stay.
argocd-loom-comment:
  extends: .argocd-loom
  needs: [argocd-loom-diff]
  image: docker.io/library/alpine:3.22
  resource_group: argocd-loom-$CI_MERGE_REQUEST_IID
  before_script:
    - apk add --no-cache curl jq
  script:
    - |
      set -eu
      work=$(mktemp -d)
      marker='<!-- argocd-loom: diff -->'
      notes=projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
      # A file keeps the token off the command line.
      echo "PRIVATE-TOKEN: ${ARGOCD_LOOM_TOKEN:?set it to a project access token with the scope api}" >"$work/token"
      api() {
        curl --silent --show-error --fail --max-time 60 --header "@$work/token" --output "$work/answer" "$@"
      }
      api "$CI_API_V4_URL/user"
      user=$(jq .id "$work/answer")

      # Anyone can write the marker, and other jobs may comment as the same user, so it takes both.
      id='' page=1
      while [ -z "$id" ]; do
        api "$CI_API_V4_URL/$notes?sort=asc&per_page=100&page=$page"
        count=$(jq length "$work/answer")
        [ "$count" -gt 0 ] || break
        id=$(jq --argjson user "$user" --arg marker "$marker" \
          'first(.[] | select(.author.id == $user and (.body | startswith($marker))) | .id)' "$work/answer")
        page=$((page + 1))
      done

      report=$CI_PROJECT_DIR/argocd-loom-$CI_PIPELINE_ID.md
      {
        echo "$marker"
        if [ -s "$report" ]; then
          # GitLab takes a line that starts with a slash for a quick action.
          sed 's|^/| /|' "$report"
        else
          printf '## What this change deploys\n\nThe diff failed. Its log says why.\n'
        fi
        printf '\nFor %s, from [this pipeline](%s).\n' "$CI_COMMIT_SHA" "$CI_PIPELINE_URL"
      } >"$work/body"
      jq --raw-input --slurp '{body: .}' "$work/body" >"$work/note"
      method=POST
      if [ -n "$id" ]; then
        method=PUT notes=$notes/$id
      fi
      api --request "$method" --header 'Content-Type: application/json' --data-binary "@$work/note" "$CI_API_V4_URL/$notes"
