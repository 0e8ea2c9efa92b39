# shellcheck shell=bash
# What the checks of `laptime run` on real programs share. They work in a temporary folder.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
built=$(cd "${1:?the first argument must be a build folder}" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
# laptime's peaks go to the temporary folder, but conda's environments are worth keeping.
lasting_cache=${XDG_CACHE_HOME:-$HOME/.cache}
export XDG_CACHE_HOME=$scratch/cache
export OPENBLAS_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

quietly() {
  "$@" >log 2>&1 || { cat log; fail "$*"; }
}

conda_environment() {
  XDG_CACHE_HOME=$lasting_cache "$source_dir/test/vendors/conda-environment" "$@"
}

profile() {
  rm -f run.json
  quietly "$built/bin/laptime" run -o run.json -- "$@"
}

# The regions of run.json whose name is $1, alone or before a space, have $2 calls and $3 flops.
expect() {
  local found
  found=$(jq -r --arg name "$1 " '
    [.executors[].regions[] | recurse(.children[]?) | select(.name + " " | startswith($name))]
    | "\(map(.calls) | add // 0) \(map(.flops) | add // 0)"' run.json)
  # shellcheck disable=SC2053 # The flops are a pattern, so that they can be left open.
  [[ $found == "$2 "${3:-*} ]] || { cat log; fail "$1 has calls and flops $found, not $2 ${3:-}"; }
}
