#!/usr/bin/env bash
# Runs argocd-loom diff in the checkout. It fails only if the diff is not complete, or has new findings.
set -euo pipefail

home=$RUNNER_TEMP/argocd-loom
mkdir -p "$home"
work=$(mktemp -d "$home/run.XXXXXX")

# A push is compared with the commit before it, which fills the cache for later pull requests.
base='HEAD^' trusted=HEAD
if [[ $GITHUB_EVENT_NAME == pull_request ]]; then
  base=refs/remotes/origin/$GITHUB_BASE_REF trusted=$base
fi

args=()
if [[ $CHECK == true ]]; then
  args+=(--check)
fi
if [[ -n $HELM_BINARY ]]; then
  args+=(--helm-binary "$HELM_BINARY")
fi
while read -r arg; do
  arg=${arg%$'\r'}
  case ${arg%%[= ]*} in
    '') ;;
    --policy | --config)
      echo '::error::In args, --policy and --config would read files of the pull request. Use the inputs policy and config.'
      exit 1
      ;;
    *) args+=("$arg") ;;
  esac
done <<<"$DIFF_ARGS"

# pass_trusted FLAG PATH passes the base branch's file, so that a pull request can neither grant itself more nor hide a change.
pass_trusted() {
  if [[ -z $2 ]]; then
    return
  elif git cat-file -e "$trusted:$2" 2>/dev/null; then
    git cat-file blob "$trusted:$2" >"$work/$1.yaml"
    args+=("--$1" "$work/$1.yaml")
  else
    echo "The base branch has no $2, so the diff runs without --$1."
  fi
}
pass_trusted policy "$POLICY"
pass_trusted config "$CONFIG"

# Messages quote the pull request's files, which must not pass for workflow commands.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
code=0
# The comment adds a marker and a last line, and GitHub takes 65,536 characters.
{
  "$home/bin/argocd-loom" diff --max-length 65000 "${args[@]}" \
    --base "$base" --cache-dir "$home/cache" --output markdown >"$work/report.md" || code=$?
} 2>&1
echo "::$resume::"

if [[ $code -gt 1 || ! -s $work/report.md ]]; then
  code=2
fi
cat "$work/report.md" >>"$GITHUB_STEP_SUMMARY"
printf 'exit-code=%s\nreport=%s\n' "$code" "$work/report.md" >>"$GITHUB_OUTPUT"

# Revalidation rewrites an entry's two header lines, so the key covers only the archives.
shopt -s nullglob
charts=("$home"/cache/charts-v1/*.chart)
if [[ ${#charts[@]} -gt 0 ]]; then
  echo "charts-key=argocd-loom-charts-$(tail -n +3 "${charts[@]}" | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
fi

if [[ $code -eq 2 ]]; then
  echo '::error::The diff is not complete, or has new findings. The summary, or the lines above, say why.'
  exit 2
fi
