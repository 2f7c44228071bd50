# What .ci/run and .ci/older-argocd share. They source it in the checkout's root.
# shellcheck shell=bash

tools=${LOOM_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/argocd-loom}
mkdir -p "$tools/bin"
tools=$(cd "$tools" && pwd)

# One set of compiler settings, so that every step shares one build cache.
export CGO_ENABLED=0

# The end-to-end tests that run a second time, with serve in place of generate.
sidecar_tests='^Test(Sidecar|Isolation|Pipeline[^P]|PipelinePrivate|MigratingFrom|ClusterTemplates|Remote|SOPS|Paths|ChartSource|PreviewEquals)'

step() { printf '\n== %s (at %ds)\n' "$1" "$SECONDS" >&2; }

need() {
  command -v "$1" >/dev/null && return
  printf '%s: %s is not on PATH\n  fix: %s\n' "$0" "$1" "$2" >&2
  exit 1
}

# conda_install FOLDER PACKAGE... does nothing if FOLDER has exactly those.
conda_install() {
  local prefix=$1
  shift
  [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]] && return
  need micromamba 'install it with your package manager (brew install micromamba), or as the Mamba manual says'
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$prefix/.installed"
}

# module_folder MODULE@VERSION downloads a module, and prints where it is.
module_folder() {
  go mod download "$1"
  go list -m -f '{{.Dir}}' "$1"
}
