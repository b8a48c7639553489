#!/usr/bin/env bash
# Runs the manual's commands, and checks that its relative links and anchors resolve.
# Usage: tests/manual.sh [--gpu] PROGRAM [PAGE...]     The default pages are README.md and docs/*.md.
#
# A page is one bash script, run in a scratch folder with a home and a database of its own: its `sh`
# blocks, and the `$ ` lines of its `console` blocks. PROGRAM is there as addrbench and as
# build/addrbench, beside examples/, idioms/ and ./my_program. Lines directly before a block may say:
#   <!-- needs: gpu -->     Run it only with --gpu.
#   <!-- exits: N -->       Its one command must exit with N.
#   <!-- run by: PATH -->   Do not run it, because that file of the repository does.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
gpu=0
if [ "${1:-}" = --gpu ]; then
    gpu=1
    shift
fi
if [ ! -f "${1:-}" ] || [ ! -x "$1" ]; then
    echo "usage: tests/manual.sh [--gpu] PROGRAM [PAGE...]" >&2
    exit 2
fi
program=$(realpath "$1")
pages=("${@:2}")
[ ${#pages[@]} -gt 0 ] || pages=("$root/README.md" "$root"/docs/*.md)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
status=0

# Prints a page as a script with the same line numbers, so that bash's are the page's. Each block and
# each `$ ` line empties the log, so that a failure shows its own output.
script_of() {
    awk -v gpu="$gpu" '
        BEGIN { fresh_log = ": >\"$MANUAL_LOG\"; " }
        fenced && /^ *```$/ {
            print (runs && exits != "") ? "} || manual_status=$?; manual_expect " exits " " opened + 1 : ""
            fenced = skip = 0; exits = ""; next
        }
        fenced {
            line = substr($0, indent + 1)
            if (runs && (language == "sh" || continued)) print line
            else if (runs && sub(/^\$ /, "", line)) print fresh_log line
            else { print ""; next }
            continued = line ~ /\\$/; next
        }
        /^ *```/ {
            fenced = 1; opened = NR; indent = index($0, "`") - 1; language = substr($0, indent + 4)
            runs = !skip && (language == "sh" || language == "console")
            if (language ~ /^(bash|shell)$/) print "manual_fail " NR " \"mark this block as sh\""
            else print !runs ? "" : fresh_log (exits == "" ? "" : "manual_status=0; {")
            next
        }
        /^ *<!-- needs: gpu -->$/ { skip = skip || !gpu; print ""; next }
        /^ *<!-- exits: [0-9]+ -->$/ { exits = $3; print ""; next }
        /^ *<!-- run by: [^ ]+ -->$/ { skip = 1; print "manual_run_by " $4 " " NR; next }
        /^ *<!-- *(needs|exits|run by)/ { print "manual_fail " NR " \"this marker is not known\""; next }
        { skip = 0; exits = ""; print "" }' "$1"
}

cat >"$scratch/prelude" <<'END'
manual_fail() { echo "$MANUAL_PAGE:$1: $2" >"$MANUAL_LOG.failure"; exit 1; }
manual_command() { sed -n "$1p" "$MANUAL_PAGE_PATH"; }
manual_expect() { [ "$manual_status" = "$1" ] || manual_fail "$2" "status $manual_status, not $1: $(manual_command "$2")"; }
manual_run_by() { : >"$MANUAL_LOG"; [ -e "$MANUAL_ROOT/$1" ] || manual_fail "$2" "there is no $1"; }
trap 'manual_fail "$LINENO" "status $?: $(manual_command "$LINENO")"' ERR
unset BASH_ENV
END

run_commands() {
    local page=$1 home
    home=$(mktemp -d "$scratch/home.XXXXXX")
    mkdir -p "$home/bin" "$home/work/build"
    ln -s "$program" "$home/bin/addrbench"
    ln -s "$program" "$home/work/build/addrbench"
    ln -s "$root/examples" "$root/idioms" "$home/work"
    script_of "$page" >"$home.sh"
    if grep -q my_program "$home.sh"; then
        [ -e "$scratch/my_program" ] ||
            (cd "$root" && nvcc -O2 -lineinfo -arch=sm_90 examples/aligned_shared.cu -o "$scratch/my_program") || return 1
        cp "$scratch/my_program" "$home/work"
    fi
    MANUAL_PAGE=${page#"$root"/} MANUAL_PAGE_PATH=$(realpath "$page") MANUAL_LOG=$home.log MANUAL_ROOT=$root \
        HOME=$home XDG_DATA_HOME=$home/.local/share PATH=$home/bin:$PATH BASH_ENV=$scratch/prelude \
        env -C "$home/work" bash -e -o pipefail "$home.sh" </dev/null >>"$home.log" 2>&1 && return
    cat "$home.log.failure" 2>/dev/null || echo "${page#"$root"/}: its commands stopped"
    tail -n 40 "$home.log" | sed 's/^/    /'
    return 1
}

# Prints a page with its code blocks left blank.
prose_of() {
    awk '/^ *```/ { fenced = !fenced } { print fenced ? "" : $0 }' "$1"
}

# Prints the anchors that GitHub gives a page's headings.
anchors_of() {
    prose_of "$1" | sed -nE '/^#+ /{ s/^#+ +//; s/\]\([^)]*\)//g; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p }'
}

check_links() {
    local page=$1 line link target broken=0
    while IFS=: read -r line link; do
        target=$(dirname "$page")/${link%%#*}
        [[ $link != \#* ]] || target=$page
        if [ ! -e "$target" ] || { [[ $link == *\#* ]] && ! grep -qxF -- "${link#*#}" <(anchors_of "$target"); }; then
            echo "${page#"$root"/}:$line: the link to $link leads nowhere"
            broken=1
        fi
    done < <(prose_of "$page" | sed $'s/`[^`]*`//g' | grep -noP '\]\(\K(?![a-z]+:)[^) ]+')
    return $broken
}

for page in "${pages[@]}"; do
    started=$SECONDS
    outcome=ok
    check_links "$page" || outcome=FAILED
    run_commands "$page" || outcome=FAILED
    echo "$outcome: ${page#"$root"/} ($((SECONDS - started)) s)"
    [ $outcome = ok ] || status=1
done
exit $status
