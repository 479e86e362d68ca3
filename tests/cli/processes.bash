# For tests that watch the processes of a run.

# Polls for a condition, for up to half a minute.
eventually() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.05
    done
    return 1
}

descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        echo "$child"
        descendants "$child"
    done
}

none_alive() {
    [[ -z $(ps -o stat= -p "$*" | tr -d 'Z \n') ]]
}

is_hanging() {
    ps -o comm= -p "$(descendants "$1" | xargs)" 2>/dev/null | grep -qx sleep
}
