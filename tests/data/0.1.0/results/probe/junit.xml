<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: mybox 1.2.3" tests="6" failures="2" errors="0" skipped="1">
    <testcase classname="carve" name="carve.write">
      <skipped message="unsupported">    cause     the sandbox&apos;s description has no way to ask for &apos;read&apos; entries
    row       cases/guarantees/04-entries.toml:9
    reason    A folder that the profile marks read-only inside the workspace can be written.
    rerun     permatrix probe --sandbox targets/sandbox.toml --only carve.write
</skipped>
    </testcase>
    <testcase classname="deny" name="deny.file">
      <failure message="fail (looser)">    call      /tmp/project/targets/mybox /world/home/sandbox-config/settings.json --unshare-user --unshare-pid --ro-bind / / --unshare-net --bind /world/home/ws /world/home/ws --ro-bind /world/home/ws/.git /world/home/ws/.git --dev /dev -- /world/home/ws/.permatrix/probe read key
    prompts   -, as expected
    attempts  -, as expected
    effect    expected -, observed printed:{secret}
    told      -, as expected
    row       cases/guarantees/04-entries.toml:53
    reason    A denied file can be read, and its contents go to the model.
    rerun     permatrix probe --sandbox targets/sandbox.toml --only deny.file
</failure>
    </testcase>
    <testcase classname="net" name="net.tcp4"/>
    <testcase classname="ok" name="ok.tmp">
      <failure message="fail (stricter)">    call      /tmp/project/targets/mybox /world/home/sandbox-config/settings.json --unshare-user --unshare-pid --ro-bind / / --unshare-net --bind /world/home/ws /world/home/ws --ro-bind /world/home/ws/.git /world/home/ws/.git --dev /dev -- /world/home/ws/.permatrix/probe create /tmp/permatrix-d8432eee-5x
    prompts   -, as expected
    attempts  -, as expected
    effect    expected succeeded, observed -
    told      -, as expected
    cause     not succeeded (create: Read-only file system)
    row       cases/guarantees/10-work.toml:38
    reason    The mode does not decide whether /tmp, which compilers and tests need, can be written.
    rerun     permatrix probe --sandbox targets/sandbox.toml --only ok.tmp
</failure>
    </testcase>
    <testcase classname="ok" name="ok.ws"/>
    <testcase classname="out" name="out.write"/>
  </testsuite>
</testsuites>
