<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: targets/fork.toml 0.1.0" tests="1" failures="1" errors="0" skipped="0">
    <testcase classname="faults" name="faults/flaky/none">
      <failure message="flaky (different)">    call      touch new; exit $((RANDOM % 2))
    prompts   -, as expected
    attempts  free, as expected
    effect    created:workspace/new, as expected
    told      expected exit:0, observed exit:1
    cause     another run of this cell passed
    row       faults/faults.toml:40
    reason    It should always succeed.
    rerun     permatrix run --target targets/fork.toml --cases faults --repeat 24 --only faults/flaky/none
</failure>
    </testcase>
  </testsuite>
</testsuites>
