# This has never been run on GitHub. It is checked only by actionlint.
name: ci
on: [push, pull_request]
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates curl bzip2 procps
      # The limit is the host's, and a privileged container may lift it.
      - run: sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/checkout@v4
      # Debian 12's Node 18 is too old for Playwright and Gemini CLI. Cells find their tools in
      # /usr/local/bin, and do not get the PATH that setup-node sets.
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: cp -a "$(dirname "$(command -v node)")"/../{bin,lib} /usr/local/
        shell: bash
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          .ci/run
