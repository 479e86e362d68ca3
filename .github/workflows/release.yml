# THIS HAS NEVER BEEN RUN. It is checked only by actionlint.
# A tag such as v1.2.3 makes a draft release. Nothing is published until someone publishes that.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container:
      image: debian:12
      options: --privileged
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates curl bzip2 procps
      - run: sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - name: Build
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          ci/bootstrap install build run
          SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) make -j"$(nproc)" WERROR=1 dist
      - name: Run every suite from the archive
        run: |
          mkdir /opt/permatrix
          tar -C /opt/permatrix --strip-components=1 -xf build/permatrix-*.tar.gz
          test "$(/opt/permatrix/bin/permatrix version)" = "permatrix ${GITHUB_REF_NAME#v}"
          /opt/permatrix/bin/permatrix run
      - name: Fetch the sources that the LGPL asks to be published beside it
        run: |
          sed -i 's/^Types: deb$/& deb-src/' /etc/apt/sources.list.d/debian.sources
          apt-get update -qq
          mkdir sources
          (cd sources && xargs apt-get source --only-source --download-only </opt/permatrix/notices/sources.txt)
          tar -cf "build/library-sources-$(uname -m).tar" sources
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: |
            build/permatrix-*.tar.gz
            build/library-sources-*.tar

  release:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - run: |
          ci/packaging/npm/pack release "${GITHUB_REF_NAME#v}"
          (cd release && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md release/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
