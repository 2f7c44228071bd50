#!/usr/bin/env bash
# Refuses what the action cannot do, and names the source that the binary is built from.
set -euo pipefail

# Other events check out the base branch, which would always give "No changes".
if [[ $GITHUB_EVENT_NAME != pull_request && $GITHUB_EVENT_NAME != push ]]; then
  echo "::error::This action runs on pull_request and push, and not on $GITHUB_EVENT_NAME."
  exit 1
fi
for switch in "$CACHE" "$CHECK" "$COMMENT"; do
  if [[ $switch != true && $switch != false ]]; then
    echo '::error::The inputs cache, check and comment must be true or false.'
    exit 1
  fi
done

# The action's ref will not do, since a branch or a tag can move.
cd "$GITHUB_ACTION_PATH"
source=$(find go.mod go.sum cmd internal plugins render -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
echo "source=$source" >>"$GITHUB_OUTPUT"
