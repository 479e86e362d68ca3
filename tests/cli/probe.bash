# For tests that run `permatrix probe` with --out.

# ids DIR CONDITION: the guarantees whose results meet a jq condition, on one line.
ids() {
    jq -r "select($2) | .id" "$1/results.jsonl" | xargs
}

# differences DIR SANDBOX: each guarantee on which a run departs from that sandbox's column of the
# recording, which was measured with other probes than ours. Those that the host lacks are left out.
differences() {
    jq -r '[.id, if .verdict == "fail" then "lost" elif .verdict != "pass" then .verdict
                 elif .cause then "refused" else "kept" end] | @tsv' "$1/results.jsonl" |
        awk -F '\t' -v sandbox="$2" '
            NR == FNR { found[$1] = $2; next }
            FNR == 1 { for (i = 2; i <= NF; i++) if ($i == sandbox) column = i; next }
            $column != "-" && found[$1] != "unsupported" && found[$1] != $column {
                print $1 ": recorded " $column ", found " found[$1]
            }' - "$ROOT/tests/recordings/sandbox-guarantees.tsv"
}
