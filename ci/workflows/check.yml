# Copy to .github/workflows/. It expects permatrix checked in, or added as a submodule, at ./permatrix.
name: agent settings
on: pull_request
permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: ./permatrix/ci/action
        with:
          command: check
          target: claude-code@2.1.358
