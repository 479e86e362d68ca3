<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: targets/fork.toml 0.1.0" tests="3" failures="1" errors="1" skipped="0">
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
    <testcase classname="run" name="run/problem-1">
      <error message="the run did not finish">the run did not finish</error>
    </testcase>
  </testsuite>
</testsuites>
