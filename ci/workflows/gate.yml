# Copy to .github/workflows/. It expects permatrix checked in, or added as a submodule, at ./permatrix.
name: permission gate
on: [push, pull_request]
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: ./permatrix/ci/action
        with:
          target: codex@0.177.4
          shard: ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: permatrix-results

  gate:
    needs: shard
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - uses: ./permatrix/ci/action
        with:
          merge: shards
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: permatrix-report
          path: permatrix-results*
