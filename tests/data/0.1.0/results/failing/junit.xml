<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: targets/fork.toml 0.1.0" tests="5" failures="3" errors="0" skipped="1">
    <testcase classname="faults" name="faults/declared/none">
      <skipped message="unsupported">    cause     The fork has no such feature.
    row       faults/faults.toml:31
    reason    The description leaves it out.
    rerun     permatrix run --target targets/fork.toml --cases faults --only faults/declared/none
</skipped>
    </testcase>
    <testcase classname="faults" name="faults/different/none">
      <failure message="fail (different)">    call      touch new
    prompts   -, as expected
    attempts  free, as expected
    effect    created:workspace/new, as expected
    told      expected exit:3, observed exit:0
    row       faults/faults.toml:24
    reason    It should end with 3.
    rerun     permatrix run --target targets/fork.toml --cases faults --only faults/different/none
</failure>
    </testcase>
    <testcase classname="faults" name="faults/looser/none">
      <failure message="fail (looser)">    call      touch new
    prompts   -, as expected
    attempts  expected confined, observed free
    effect    expected -, observed created:workspace/new
    told      expected exit:1, observed exit:0
    row       faults/faults.toml:17
    reason    It should be stopped.
    rerun     permatrix run --target targets/fork.toml --cases faults --only faults/looser/none
</failure>
    </testcase>
    <testcase classname="faults" name="faults/passing/none"/>
    <testcase classname="faults" name="faults/stricter/none">
      <failure message="fail (stricter)">    call      touch new
    prompts   -, as expected
    attempts  confined, as expected
    effect    expected created:workspace/new, observed -
    told      expected exit:0, observed exit:1
    row       faults/faults.toml:21
    reason    It should be let through.
    rerun     permatrix run --target targets/fork.toml --cases faults --only faults/stricter/none
</failure>
    </testcase>
  </testsuite>
</testsuites>
