# shellcheck shell=bash
# What the checks that build a fresh clone share. Sourcing it leaves $top, and $scratch with clone/
# in it as the working folder. Commands write to $log, whose end is shown after a failure.
set -euo pipefail
top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=.ci/need.sh
. "$top/.ci/need.sh"
need git git

scratch=$(mktemp -d)
log=$scratch/log
trap '[ $? = 0 ] || tail -n 20 "$log" >&2; rm -rf "$scratch"' EXIT
git clone --quiet --depth 1 "file://$top" "$scratch/clone"
export XDG_DATA_HOME=$scratch/data XDG_CACHE_HOME=$scratch/cache CCACHE_BASEDIR=$scratch/clone
cd "$scratch"

# For a check that is not about the published runs, which take the build a third of a second each.
keep_one_run() { printf '%s\n' clone/results/published/h*.json.gz | tail -n +2 | xargs rm; }

fail() { echo "$*" >&2 && return 1; }

# refuses TEXT COMMAND...: it fails, and says this.
refuses() {
    ! "${@:2}" >"$log" 2>&1 || fail "this did not fail: ${*:2}"
    tr -s ' \n' ' ' <"$log" | grep -F "$1" >/dev/null || fail "this did not say '$1': ${*:2}"
}
