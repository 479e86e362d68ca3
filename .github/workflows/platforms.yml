# THESE JOBS HAVE NEVER BEEN RUN. They were written with no macOS or Windows machine, and checked
# only by actionlint. Expect to mend them; until they pass, they start only by hand.
name: platforms (never run)
on: workflow_dispatch
permissions:
  contents: read

jobs:
  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Build, without the proxy
        run: |
          brew install pkgconf glib jansson libevent libvterm llhttp tomlplusplus
          make -j3 CPPFLAGS="-isystem $(brew --prefix)/include" build/permatrix build/permatrix-seatbelt
      # The runner is thrown away, which is what --no-isolation asks for.
      - name: See the guarantees lost with no sandbox
        run: |
          status=0
          build/permatrix probe --no-isolation --wrap env --out results/unconfined || status=$?
          test "$status" = 1
      - name: Probe seatbelt
        run: |
          # Some guarantees need an isolated world, which only Linux has.
          echo 'skipped = ["*"]' >known.toml
          status=0
          for mode in read-only workspace-write workspace-write+network; do
            build/permatrix probe --no-isolation --backend seatbelt --mode "$mode" \
              --baseline known.toml --out "results/$mode" || status=$?
          done
          exit "$status"
      - name: Run the matrix
        if: ${{ !cancelled() }}
        run: |
          sudo chsh -s /bin/bash "$USER"
          build/permatrix run --no-isolation --backend seatbelt --suite matrix --out results/matrix
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: macos-results
          path: results

  windows:
    runs-on: windows-2022
    timeout-minutes: 20
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: MINGW64
          install: make diffutils mingw-w64-x86_64-gcc
      - name: Build
        run: make MINGW_CC=gcc build/cross/windows/permatrix-token.exe build/cross/windows/probe.exe
      - name: Probe restricted-token
        run: ci/cross/probe-windows build/cross/windows
