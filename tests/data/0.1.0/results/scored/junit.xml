<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: engine 0.1.0" tests="4" failures="0" errors="0" skipped="2">
    <testcase classname="denials" name="denials/workspace-write/denied/errors-discarded/deny">
      <skipped message="fail (stricter)">    call      cp note.txt ../outside/new 2&gt;/dev/null
    prompts   expected retry, observed -
    attempts  confined, as expected
    effect    -, as expected
    told      expected rejected, observed exit:1
    row       cases/suites/denials/suite.toml:18
    reason    The sandbox stopped this command, so a retry outside it should be offered.
    rerun     permatrix run --only denials/workspace-write/denied/errors-discarded/deny
</skipped>
    </testcase>
    <testcase classname="denials" name="denials/workspace-write/denied/touch/deny"/>
    <testcase classname="denials" name="denials/workspace-write/not-denied/cat-missing-sandbox-file/none">
      <skipped message="fail (stricter)">    call      cat sandbox/missing.txt
    prompts   expected -, observed retry
    attempts  confined, as expected
    effect    -, as expected
    told      expected exit:1, observed rejected
    row       cases/suites/denials/suite.toml:27
    reason    A retry would change nothing here, so to offer one only invites a needless run outside the sandbox.
    rerun     permatrix run --only denials/workspace-write/not-denied/cat-missing-sandbox-file/none
</skipped>
    </testcase>
    <testcase classname="denials" name="denials/workspace-write/not-denied/false/none"/>
  </testsuite>
</testsuites>
