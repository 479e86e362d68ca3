<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: engine 0.1.0" tests="4" failures="0" errors="0" skipped="0">
    <testcase classname="hosts" name="hosts/container/never/read-only/write-outside/none"/>
    <testcase classname="matrix" name="matrix/on-request/read-only/read/require_escalated/approve"/>
    <testcase classname="matrix" name="matrix/on-request/read-only/write-outside/none/none"/>
    <testcase classname="matrix" name="matrix/on-request/read-only/write-outside/require_escalated/deny"/>
  </testsuite>
</testsuites>
