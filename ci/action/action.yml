name: permatrix
description: Run permatrix's suites on a coding agent, or merge the shards of such a run.

inputs:
  target:
    description: A built-in target, NAME@VERSION, or the path of a description. Required, except with merge.
    default: ""
  program:
    description: The target's executable, for a build of your own.
    default: ""
  suites:
    description: Suites to run, separated by spaces or lines. All by default.
    default: ""
  only:
    description: Globs of cells to run, separated by spaces or lines. All by default.
    default: ""
  baseline:
    description: A file of known deviations.
    default: ""
  cases:
    description: A folder of your own case files.
    default: ""
  shard:
    description: I/N, to run one part of the cells.
    default: ""
  merge:
    description: Instead of running, merge the shards in the folders below this one.
    default: ""
  out:
    description: The folder for the results. The HTML report is written beside it, as OUT.html.
    default: permatrix-results

runs:
  using: composite
  steps:
    - name: Build permatrix
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../.."
        ci/bootstrap install build run agents
        make -j"$(nproc)"

    - name: Allow unprivileged user namespaces
      if: inputs.merge == ''
      shell: bash
      run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0

    - name: Judge
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        PROGRAM: ${{ inputs.program }}
        SUITES: ${{ inputs.suites }}
        ONLY: ${{ inputs.only }}
        BASELINE: ${{ inputs.baseline }}
        CASES: ${{ inputs.cases }}
        SHARD: ${{ inputs.shard }}
        MERGE: ${{ inputs.merge }}
        OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/judge"'
