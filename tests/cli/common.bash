# Loaded by every command test.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
PERMATRIX=${PERMATRIX:-$ROOT/build/permatrix}

# shellcheck disable=SC2034 # for the tests
HOSTS=$ROOT/build/hosts

permatrix() {
    "$PERMATRIX" "$@"
}

landlock_abi() {
    /usr/bin/python3 -c 'import ctypes; print(ctypes.CDLL(None).syscall(444, 0, 0, 1))'
}

# contains TEXT FRAGMENT
contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'wanted "%s" in:\n%s\n' "$2" "$1" >&2
    return 1
}
