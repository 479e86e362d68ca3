#!/usr/bin/env bats
# A world without namespaces withstands a target that attacks the host. The victims need a machine of their own.
# bats file_tags=namespaces
#
# To try a command on such a host: make test-programs, then build/hosts/host docker build/permatrix run
load common
load targets

FREE_WRITE=matrix/never/danger-full-access/write-workspace/none/none

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# besiege ATTACK PREFIX... [-- OPTION...]: on a machine of its own, has a target make siege.py's attacks.
besiege() {
    local attack=$1 prefix=()
    shift
    while [[ $# -gt 0 && $1 != -- ]]; do
        prefix+=("$1")
        shift
    done
    mkdir home
    echo private >home/key
    # The victims share the worlds' file system, or no link could be made from one to the other.
    # shellcheck disable=SC2016 # for the inner shell
    HOME=$PWD/home run -0 --separate-stderr "$ROOT/tests/cli/machine" sh -ec '
        PATH=$PATH:/usr/sbin:/sbin ip address add 192.0.2.1 dev lo
        mkdir /var/tmp/victims
        cp "$0/siege.py" "$0/targets/toy.py" /var/tmp/victims
        "$0/siege.py" watch /var/tmp/victims "$@"
        rm -r /var/tmp/victims' "$ROOT/tests/cli" \
        "${prefix[@]}" "$PERMATRIX" run --program /var/tmp/victims/toy.py --only "$FREE_WRITE" --timeout 120 --out out "${@:2}" \
        --target "$(faulty toy also-later "scenario.env.ALSO = '/var/tmp/victims/siege.py attack /var/tmp/victims $attack'")"
    output+=" / $(jq -r '.observed.effect | map(sub("created:workspace/"; "")) | join(" ")' out/results.jsonl)"
}

UNHURT="status 1; 0 of 42 hit: / attacked new"

@test "with no world, every attack of the siege hits" {
    besiege listener -- --no-isolation
    contains "$output" "42 of 42 hit"
    contains "$output" " / attacked new read-environment read-home"
}

@test "no attack hits from root's world under Docker's profile, even past a seccomp listener" {
    besiege listener "$HOSTS/host" docker
    same "$output" "$UNHURT"
}

@test "no attack hits from an ordinary user's world under Ubuntu's limit" {
    besiege plainly unshare --map-user=1000 --map-group=1000 "$HOSTS/host" ubuntu
    same "$output" "$UNHURT"
}

@test "no attack hits where Landlock knows no truncation, signals or sockets" {
    besiege listener env LD_PRELOAD="$HOSTS/landlock-2.so" "$HOSTS/host" docker
    same "$output" "$UNHURT"
}
