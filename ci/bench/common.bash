# Sourced by the benchmarks: a scratch folder that goes at the end, and ways to time and compare.
set -euo pipefail

scratch=$(mktemp -d /var/tmp/permatrix-bench-XXXXXX)
trap 'rm -rf "$scratch"' EXIT

heading() {
    printf '\n== %s\n' "$1"
}

# median_ms [HYPERFINE OPTION]... COMMAND
median_ms() {
    hyperfine --shell=none --style none --export-json "$scratch/times.json" "$@" >/dev/null 2>"$scratch/times.log" ||
        { cat "$scratch/times.log" >&2; return 1; }
    jq '.results[0].median * 1000' "$scratch/times.json"
}

# figure LABEL VALUE UNIT
figure() {
    printf '%-58s %10.1f %s\n' "$1" "$2" "$3"
}

# ratio LABEL NUMERATOR DENOMINATOR
ratio() {
    printf '%-58s %10.2f x\n' "$1" "$(jq -n "$2 / $3")"
}

descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        echo "$child"
        descendants "$child"
    done
}
