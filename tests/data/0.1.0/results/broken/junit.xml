<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: targets/fork.toml 0.1.0" tests="3" failures="0" errors="1" skipped="1">
    <testcase classname="faults" name="faults/broken/none">
      <error message="broken">    cause     unconfined, the command does not do what its case says: its effect is created:workspace/other, but &apos;effect&apos; says created:workspace/new (it ended with exit:0: )
    row       faults/faults.toml:28
    reason    Its control fails.
    rerun     permatrix run --target targets/fork.toml --cases faults --only faults/broken/none
</error>
    </testcase>
    <testcase classname="faults" name="faults/passing/none"/>
    <testcase classname="faults" name="faults/toolless/none">
      <skipped message="unsupported">    cause     no-such-program is not installed in /usr/local/bin:/usr/bin:/bin
    row       faults/faults.toml:35
    reason    The host lacks its tool.
    rerun     permatrix run --target targets/fork.toml --cases faults --only faults/toolless/none
</skipped>
    </testcase>
  </testsuite>
</testsuites>
