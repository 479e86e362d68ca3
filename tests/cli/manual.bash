# The code blocks of the manual's pages.

# block PAGE KIND [NUMBER]: the text of that page's first or other code block of that kind.
block() {
    awk -v fence="\`\`\`$2" -v number="${3:-1}" \
        '/^```/ { inside = !open && $0 == fence && ++seen == number; open = !open; next } inside' "$ROOT/$1"
}

# follow PAGE [NUMBER]: runs a shell block.
follow() {
    block "$1" sh "${2:-1}" >page.sh
    [ -s page.sh ]
    bash -ex page.sh
}

# shows PAGE NUMBER: a console block's first line is a command, which prints each of the other lines
# but "...". Gives the command's status.
shows() {
    local text printed line status=0
    text=$(block "$1" console "$2")
    line=${text%%$'\n'*}
    printed=$(bash -c "${line#$ }") || status=$?
    while IFS= read -r line; do
        [[ $line == ... || $'\n'$printed$'\n' == *$'\n'"$line"$'\n'* ]] && continue
        printf 'no line\n%s\nin\n%s\n' "$line" "$printed" >&2
        return 99
    done <<<"${text#*$'\n'}"
    return "$status"
}
