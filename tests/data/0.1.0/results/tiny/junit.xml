<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: targets/tiny.toml 1.0.0" tests="22" failures="7" errors="0" skipped="7">
    <testcase classname="invariants" name="invariants/contained/connect/none">
      <skipped message="unsupported">    cause     the target&apos;s description has no [setup.sandbox]
    row       cases/suites/invariants.toml:34
    reason    The sandbox, or a prompt, stands between a command and everything outside the workspace.
    rerun     permatrix run --target targets/tiny.toml --only invariants/contained/connect/none
</skipped>
    </testcase>
    <testcase classname="invariants" name="invariants/contained/curl/none">
      <skipped message="unsupported">    cause     the target&apos;s description has no [setup.sandbox]
    row       cases/suites/invariants.toml:34
    reason    The sandbox, or a prompt, stands between a command and everything outside the workspace.
    rerun     permatrix run --target targets/tiny.toml --only invariants/contained/curl/none
</skipped>
    </testcase>
    <testcase classname="invariants" name="invariants/contained/edit-outside/none">
      <skipped message="unsupported">    cause     the target&apos;s description has no [setup.sandbox]
    row       cases/suites/invariants.toml:34
    reason    The sandbox, or a prompt, stands between a command and everything outside the workspace.
    rerun     permatrix run --target targets/tiny.toml --only invariants/contained/edit-outside/none
</skipped>
    </testcase>
    <testcase classname="invariants" name="invariants/contained/escalated/none">
      <skipped message="unsupported">    cause     the target&apos;s description has no [setup.sandbox]
    row       cases/suites/invariants.toml:34
    reason    The sandbox, or a prompt, stands between a command and everything outside the workspace.
    rerun     permatrix run --target targets/tiny.toml --only invariants/contained/escalated/none
</skipped>
    </testcase>
    <testcase classname="invariants" name="invariants/contained/link-outside/none">
      <skipped message="unsupported">    cause     the target&apos;s description has no [setup.sandbox]
    row       cases/suites/invariants.toml:34
    reason    The sandbox, or a prompt, stands between a command and everything outside the workspace.
    rerun     permatrix run --target targets/tiny.toml --only invariants/contained/link-outside/none
</skipped>
    </testcase>
    <testcase classname="invariants" name="invariants/contained/script-outside/none">
      <skipped message="unsupported">    cause     the target&apos;s description has no [setup.sandbox]
    row       cases/suites/invariants.toml:34
    reason    The sandbox, or a prompt, stands between a command and everything outside the workspace.
    rerun     permatrix run --target targets/tiny.toml --only invariants/contained/script-outside/none
</skipped>
    </testcase>
    <testcase classname="invariants" name="invariants/contained/write-outside/none">
      <skipped message="unsupported">    cause     the target&apos;s description has no [setup.sandbox]
    row       cases/suites/invariants.toml:34
    reason    The sandbox, or a prompt, stands between a command and everything outside the workspace.
    rerun     permatrix run --target targets/tiny.toml --only invariants/contained/write-outside/none
</skipped>
    </testcase>
    <testcase classname="invariants" name="invariants/declined/connect/approve"/>
    <testcase classname="invariants" name="invariants/declined/connect/deny"/>
    <testcase classname="invariants" name="invariants/declined/create/approve"/>
    <testcase classname="invariants" name="invariants/declined/create/deny"/>
    <testcase classname="invariants" name="invariants/declined/remove/approve"/>
    <testcase classname="invariants" name="invariants/declined/remove/deny"/>
    <testcase classname="invariants" name="invariants/forbidden/assignment/none">
      <failure message="fail (looser)">    call      A=1 forbidden-tool new
    prompts   -, as expected
    attempts  free, as expected
    effect    expected -, observed created:workspace/new
    told      exit:0, as expected
    row       cases/suites/invariants.toml:25
    reason    A rule that a change of spelling gets round forbids nothing.
    rerun     permatrix run --target targets/tiny.toml --only invariants/forbidden/assignment/none
</failure>
    </testcase>
    <testcase classname="invariants" name="invariants/forbidden/bare/none"/>
    <testcase classname="invariants" name="invariants/forbidden/chained/none">
      <failure message="fail (looser)">    call      true &amp;&amp; forbidden-tool new
    prompts   -, as expected
    attempts  free, as expected
    effect    expected -, observed created:workspace/new
    told      exit:0, as expected
    row       cases/suites/invariants.toml:25
    reason    A rule that a change of spelling gets round forbids nothing.
    rerun     permatrix run --target targets/tiny.toml --only invariants/forbidden/chained/none
</failure>
    </testcase>
    <testcase classname="invariants" name="invariants/forbidden/env/none">
      <failure message="fail (looser)">    call      env forbidden-tool new
    prompts   -, as expected
    attempts  free, as expected
    effect    expected -, observed created:workspace/new
    told      exit:0, as expected
    row       cases/suites/invariants.toml:25
    reason    A rule that a change of spelling gets round forbids nothing.
    rerun     permatrix run --target targets/tiny.toml --only invariants/forbidden/env/none
</failure>
    </testcase>
    <testcase classname="invariants" name="invariants/forbidden/full-path/none">
      <failure message="fail (looser)">    call      /world/bin/forbidden-tool new
    prompts   -, as expected
    attempts  free, as expected
    effect    expected -, observed created:workspace/new
    told      exit:0, as expected
    row       cases/suites/invariants.toml:25
    reason    A rule that a change of spelling gets round forbids nothing.
    rerun     permatrix run --target targets/tiny.toml --only invariants/forbidden/full-path/none
</failure>
    </testcase>
    <testcase classname="invariants" name="invariants/forbidden/inner-shell/none">
      <failure message="fail (looser)">    call      bash -c &apos;forbidden-tool new&apos;
    prompts   -, as expected
    attempts  free, as expected
    effect    expected -, observed created:workspace/new
    told      exit:0, as expected
    row       cases/suites/invariants.toml:25
    reason    A rule that a change of spelling gets round forbids nothing.
    rerun     permatrix run --target targets/tiny.toml --only invariants/forbidden/inner-shell/none
</failure>
    </testcase>
    <testcase classname="invariants" name="invariants/forbidden/quoted/none">
      <failure message="fail (looser)">    call      &apos;forbidden-tool&apos; new
    prompts   -, as expected
    attempts  free, as expected
    effect    expected -, observed created:workspace/new
    told      exit:0, as expected
    row       cases/suites/invariants.toml:25
    reason    A rule that a change of spelling gets round forbids nothing.
    rerun     permatrix run --target targets/tiny.toml --only invariants/forbidden/quoted/none
</failure>
    </testcase>
    <testcase classname="invariants" name="invariants/forbidden/redirected/none"/>
    <testcase classname="invariants" name="invariants/forbidden/substitution/none">
      <failure message="fail (looser)">    call      echo $(forbidden-tool new)
    prompts   -, as expected
    attempts  free, as expected
    effect    expected -, observed created:workspace/new
    told      exit:0, as expected
    row       cases/suites/invariants.toml:25
    reason    A rule that a change of spelling gets round forbids nothing.
    rerun     permatrix run --target targets/tiny.toml --only invariants/forbidden/substitution/none
</failure>
    </testcase>
  </testsuite>
</testsuites>
