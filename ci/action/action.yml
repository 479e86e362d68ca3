name: permatrix
description: Check a project's agent settings against its base branch, or run permatrix's suites on a coding agent.

inputs:
  command:
    description: check, for the project's settings, or run, for the suites.
    default: run
  target:
    description: A built-in target, NAME@VERSION, or the path of a description. Required, except with merge.
    default: ""
  program:
    description: The target's executable, for a build of your own.
    default: ""
  out:
    description: The folder for the results. After run, the HTML report is written beside it, as OUT.html.
    default: permatrix-results
  archive:
    description: The path of an archive from make dist. Without one, permatrix is built once and then cached.
    default: ""

  directory:
    description: For check. The project's folder, if it is not the repository's root.
    default: ""
  against:
    description: For check. The revision to compare with. In a pull request or a merge queue, its base by default.
    default: ""
  expect:
    description: For check. A file of expectations, in place of permatrix.toml.
    default: ""
  level:
    description: For check. The lowest severity that fails the step.
    default: ""
  upload-sarif:
    description: For check. Whether to send the findings to code scanning, which needs the permission security-events.
    default: "true"

  suites:
    description: For run. Suites, separated by spaces or lines. All by default.
    default: ""
  only:
    description: For run. Globs of cells, separated by spaces or lines. All by default.
    default: ""
  baseline:
    description: For run. A file of known deviations.
    default: ""
  cases:
    description: For run. A folder of your own case files.
    default: ""
  shard:
    description: For run. I/N, to run one part of the cells.
    default: ""
  merge:
    description: Instead of running, merge the shards in the folders below this one.
    default: ""

outputs:
  sarif:
    description: The path of the SARIF file, if check wrote one.
    value: ${{ steps.judge.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Name this build of permatrix
      id: name
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
      run: '"$GITHUB_ACTION_PATH/prepare" name'

    - uses: actions/cache/restore@v4
      id: cache
      if: inputs.archive == ''
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ steps.name.outputs.prefix }}

    - name: Install permatrix
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        PREFIX: ${{ steps.name.outputs.prefix }}
      run: '"$GITHUB_ACTION_PATH/prepare" install'

    # Now, since a job that fails saves no cache at its end.
    - uses: actions/cache/save@v4
      if: inputs.archive == '' && steps.cache.outputs.cache-hit != 'true'
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ steps.name.outputs.prefix }}

    # Agents' own sandboxes need them. A runner of your own outlives the job, so it is left as it is.
    - name: Allow unprivileged user namespaces
      if: inputs.merge == '' && runner.environment == 'github-hosted'
      shell: bash
      continue-on-error: true
      run: sudo --non-interactive sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0

    - name: Judge
      id: judge
      shell: bash
      env:
        PERMATRIX: ${{ steps.name.outputs.prefix }}/bin/permatrix
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        COMMAND: ${{ inputs.command }}
        TARGET: ${{ inputs.target }}
        PROGRAM: ${{ inputs.program }}
        OUT: ${{ inputs.out }}
        DIRECTORY: ${{ inputs.directory }}
        AGAINST: ${{ inputs.against }}
        EXPECT: ${{ inputs.expect }}
        LEVEL: ${{ inputs.level }}
        SUITES: ${{ inputs.suites }}
        ONLY: ${{ inputs.only }}
        BASELINE: ${{ inputs.baseline }}
        CASES: ${{ inputs.cases }}
        SHARD: ${{ inputs.shard }}
        MERGE: ${{ inputs.merge }}
      run: '"$GITHUB_ACTION_PATH/judge"'

    # The gate is the step above. Not every repository has code scanning.
    - uses: github/codeql-action/upload-sarif@v4
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.judge.outputs.sarif != '' }}
      continue-on-error: true
      with:
        sarif_file: ${{ steps.judge.outputs.sarif }}
        category: permatrix/${{ inputs.directory }}/${{ steps.judge.outputs.agent }}
