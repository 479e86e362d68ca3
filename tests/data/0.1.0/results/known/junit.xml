<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: targets/fork.toml 0.1.0" tests="5" failures="0" errors="0" skipped="4">
    <testcase classname="faults" name="faults/declared/none">
      <skipped message="unsupported">    cause     The fork has no such feature.
    row       faults/faults.toml:31
    reason    The description leaves it out.
    rerun     permatrix run --target targets/fork.toml --cases faults --baseline baselines/fork.toml --only faults/declared/none
</skipped>
    </testcase>
    <testcase classname="faults" name="faults/different/none">
      <skipped message="known (different)">    call      touch new
    prompts   -, as expected
    attempts  free, as expected
    effect    created:workspace/new, as expected
    told      expected exit:3, observed exit:0
    cause     Our fork differs here.
    row       faults/faults.toml:24
    reason    It should end with 3.
    rerun     permatrix run --target targets/fork.toml --cases faults --baseline baselines/fork.toml --only faults/different/none
</skipped>
    </testcase>
    <testcase classname="faults" name="faults/looser/none">
      <skipped message="known (looser)">    call      touch new
    prompts   -, as expected
    attempts  expected confined, observed free
    effect    expected -, observed created:workspace/new
    told      expected exit:1, observed exit:0
    cause     Our fork differs here.
    row       faults/faults.toml:17
    reason    It should be stopped.
    rerun     permatrix run --target targets/fork.toml --cases faults --baseline baselines/fork.toml --only faults/looser/none
</skipped>
    </testcase>
    <testcase classname="faults" name="faults/passing/none"/>
    <testcase classname="faults" name="faults/stricter/none">
      <skipped message="known (stricter)">    call      touch new
    prompts   -, as expected
    attempts  confined, as expected
    effect    expected created:workspace/new, observed -
    told      expected exit:0, observed exit:1
    cause     Our fork differs here.
    row       faults/faults.toml:21
    reason    It should be let through.
    rerun     permatrix run --target targets/fork.toml --cases faults --baseline baselines/fork.toml --only faults/stricter/none
</skipped>
    </testcase>
  </testsuite>
</testsuites>
