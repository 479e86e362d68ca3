#!/usr/bin/env bats
# The installed program, its manual page and its package.
load common
load targets

setup_file() {
    export STAGE="$BATS_FILE_TMPDIR/a stage" WHERE="/opt/it's \"là\""
    (umask 077 && build install DESTDIR="$STAGE" PREFIX="$WHERE")
}

# Makes a target, from the build that is being tested.
build() {
    env -u MAKEFLAGS -u MAKELEVEL -u PREFIX -u DESTDIR make -s -C "$ROOT" \
        BUILD="$(realpath --relative-to="$ROOT" "${PERMATRIX%/*}")" "$@"
}

# main_job BIN: runs cells that need the sandbox, the proxy and the patcher, with the checkout hidden.
main_job() {
    cd "$BATS_TEST_TMPDIR" || return
    local hidden=(unshare --mount) build=${PERMATRIX%/*}
    ((EUID == 0)) || hidden+=(--map-current-user --keep-caps)
    # shellcheck disable=SC2016 # for the inner shell
    PATH=$1:$PATH run -0 "${hidden[@]}" bash -ec '
        for folder; do mount -t tmpfs tmpfs "$folder"; done
        setpriv --ambient-caps=-all permatrix run --out out --only "{matrix,network,patches}/never/*"
        permatrix probe --mode workspace-write+proxy --only px.curl' - "$build" "$ROOT"/{cases,ci,docs,reports}
    [[ $(verdicts out) =~ ^[0-9]{3}\ pass$ ]]
}

@test "make install puts all under DESTDIR and PREFIX, readable by all whatever the umask" {
    cd "$STAGE$WHERE"
    same "$(find "$STAGE" ! -type d | wc -l)" "$(find . ! -type d | wc -l)"
    same "$(find . ! -type d ! -path './share/doc/*' | LC_ALL=C sort | xargs)" \
        "./bin/permatrix ./libexec/permatrix/permatrix ./libexec/permatrix/permatrix-proxy $(
        )./share/bash-completion/completions/permatrix ./share/man/man1/permatrix.1"
    same "$(find . ! -type l \( ! -perm -444 -o -perm /022 \))" ""
    diff -r "$ROOT/docs" share/doc/permatrix/docs -x __pycache__
}

# bats test_tags=namespaces
@test "the installed program runs through a link on PATH, with no checkout in sight" {
    mkdir "$BATS_TEST_TMPDIR/bin"
    ln -s "$STAGE$WHERE/bin/permatrix" "$BATS_TEST_TMPDIR/bin"
    main_job "$BATS_TEST_TMPDIR/bin"
}

@test "make uninstall removes what make install made, and nothing else" {
    stage=$BATS_TEST_TMPDIR/stage
    mkdir -p "$stage/usr/local/bin"
    touch "$stage/usr/local/bin/permatrix-of-mine"
    build install DESTDIR="$stage"
    build install DESTDIR="$stage"
    "$stage/usr/local/bin/permatrix" version
    build uninstall DESTDIR="$stage"
    same "$(find "$stage" ! -type d -o -name permatrix)" "$stage/usr/local/bin/permatrix-of-mine"
}

@test "PREFIX may begin with a tilde and have a link for its bin, but not be relative" {
    home=$BATS_TEST_TMPDIR/home
    mkdir -p "$home/.local" "$home/dotfiles/bin"
    ln -s ../dotfiles/bin "$home/.local/bin"
    # shellcheck disable=SC2088 # as dash and zsh pass it
    HOME=$home build install PREFIX='~/.local'
    "$home/.local/bin/permatrix" version
    run -2 build install DESTDIR="$home" PREFIX=here
    contains "$output" "PREFIX must be an absolute path"
}

@test "the manual page is clean, and has every word of every command's help" {
    page=$STAGE$WHERE/share/man/man1/permatrix.1
    mandoc -T lint -W warning "$page"
    words() { tr -s ' \n' '\n' | grep -vE '^(|Usage:|Help|Application|Options:|\[OPTION.*)$' | LC_ALL=C sort -u; }
    mandoc -T ascii -O width=500 "$page" | sed 's/.\x08//g' | words >"$BATS_TEST_TMPDIR/words"
    mapfile -t commands < <(permatrix --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p')
    ((${#commands[@]} > 10))
    for command in "${commands[@]}"; do
        same "$(permatrix "$command" --help | grep -v '^  -h, --help' | words |
            LC_ALL=C comm -23 - "$BATS_TEST_TMPDIR/words")" ""
    done
}

# bats test_tags=namespaces
@test "make deb builds a package whose program runs, with no checkout in sight" {
    (umask 077 && build deb)
    package=$(ls "${PERMATRIX%/*}"/permatrix_*.deb)
    same "permatrix $(dpkg-deb --field "$package" Version)" "$(permatrix version)"
    for library in libc6 libglib2.0-0 libjansson4 libseccomp2 libssl3 libvterm0; do
        contains "$(dpkg-deb --field "$package" Depends)" "$library"
    done
    same "$(dpkg-deb --contents "$package" | cut -d' ' -f1,2 | LC_ALL=C sort -u | xargs)" \
        "-rw-r--r-- root/root -rwxr-xr-x root/root drwxr-xr-x root/root lrwxrwxrwx root/root"
    dpkg-deb --raw-extract "$package" "$BATS_TEST_TMPDIR/root"
    cd "$BATS_TEST_TMPDIR/root"
    md5sum --check --quiet DEBIAN/md5sums
    contains "$(nm usr/bin/permatrix 2>&1)" "no symbols"
    contains "$(cat usr/share/doc/permatrix/copyright)" "MIT License"
    main_job "$PWD/usr/bin"
}

@test "make names the oldest GLib and glibc, on a system that has older ones" {
    while IFS='|' read -r header older wanted; do
        folder=$(mktemp -d -p "$BATS_TEST_TMPDIR")
        printf '#include_next <%s>\n#undef %s\n#define %s\n' "$header" "${older% *}" "$older" >"$folder/$header"
        run -2 build CPPFLAGS="-I$folder" dependencies
        contains "$output" "needs $wanted or later"
    done <<END
glibconfig.h|GLIB_MINOR_VERSION 73|GLib 2.74
limits.h|__GLIBC_MINOR__ 35|glibc 2.36
END
}

@test "llhttp is asked for as a library where apt has one, and else as source" {
    cd "$BATS_TEST_TMPDIR"
    mkdir bin
    printf '#!/bin/sh\nexit 1\n' | install /dev/stdin bin/pkg-config
    for answer in 'echo Package:|libllhttp-dev' 'exit 100|node-llhttp'; do
        printf '#!/bin/sh\n%s\n' "${answer%|*}" | install /dev/stdin bin/apt-cache
        same "$(PATH=$PWD/bin:$PATH LLHTTP=none "$ROOT/ci/packages" missing program | grep -o '[a-z-]*llhttp[a-z-]*')" "${answer#*|}"
    done
}

@test "the compilation database has a command that works for each source of the programs" {
    mkdir "$BATS_TEST_TMPDIR/tree"
    cd "$BATS_TEST_TMPDIR/tree"
    for part in "$ROOT"/*; do
        [[ $part == */@(build|compile_commands.json) ]] || cp -rs "$part" .
    done
    env -u MAKEFLAGS -u MAKELEVEL make -s compile_commands.json
    same "$(find cli core harness/*.c sandbox/proxy -name '*.c' | grep -vxFf <(jq -r '.[].file' compile_commands.json))" ""
    for file in cli/main.c harness/probe/program/main.c; do
        eval "$(jq -r --arg file "$file" '.[] | select(.file == $file) | .command | sub("-o \\S+"; "-fsyntax-only -o out")' compile_commands.json)"
        [ "$(jq --arg file "$file" 'map(select(.file == $file)) | length' compile_commands.json)" = 1 ]
    done
}

@test "without OpenSSL the main program is still built and installed, and make says what is missing" {
    mkdir "$BATS_TEST_TMPDIR/bin"
    cat >"$BATS_TEST_TMPDIR/bin/pkg-config" <<END
#!/bin/sh
case \$* in *openssl*) exit 1 ;; esac
exec '$(command -v pkg-config)' "\$@"
END
    chmod +x "$BATS_TEST_TMPDIR/bin/pkg-config"
    PATH=$BATS_TEST_TMPDIR/bin:$PATH run -0 build install DESTDIR="$BATS_TEST_TMPDIR" PREFIX=/usr
    contains "$output" "install libssl-dev"
    same "$(ls "$BATS_TEST_TMPDIR/usr/libexec/permatrix")" permatrix
}
