#!/usr/bin/env bash
# Puts the report in this action's one comment on the pull request.
set -euo pipefail

if [[ ! $COMMENT_NAME =~ ^[A-Za-z0-9._-]{1,64}$ ]]; then
  echo '::error::The input comment-name takes up to 64 letters, digits, dots, dashes and underscores.'
  exit 1
fi
marker="<!-- argocd-loom: $COMMENT_NAME -->"

# api METHOD PATH [CURL_ARGUMENT...] keeps the token off the command line.
api() {
  curl --silent --show-error --fail --max-time 60 --request "$1" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$2" \
    --header @<(printf 'Authorization: Bearer %s\n' "$TOKEN") --header 'Content-Type: application/json' "${@:3}"
}
trap 'echo "::error::The comment could not be written. The job needs the permission pull-requests: write."' ERR

# Anyone can write the marker, and other workflows comment as the same user, so it takes both.
id='' page=1
while [[ -z $id ]]; do
  comments=$(api GET "$PULL_REQUEST/comments?per_page=100&page=$page")
  count=$(jq length <<<"$comments")
  [[ $count -gt 0 ]] || break
  id=$(jq --arg user "$TOKEN_USER" --arg marker "$marker" \
    'first(.[] | select(.user.login == $user and (.body | startswith($marker))) | .id)' <<<"$comments")
  page=$((page + 1))
done

method=POST path=$PULL_REQUEST/comments
if [[ -n $id ]]; then
  method=PATCH path=comments/$id
fi
{
  echo "$marker"
  if [[ -s $REPORT ]]; then
    cat "$REPORT"
  else
    printf '## What this change deploys\n\nThe diff failed. Its log says why.\n'
  fi
  printf '\nFor %s, from [this run](%s).\n' "$COMMIT" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
} | jq --raw-input --slurp '{body: .}' | api "$method" "$path" --data-binary @- --output /dev/null
