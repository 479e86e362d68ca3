<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="permatrix: engine 0.1.0" tests="19" failures="0" errors="0" skipped="0">
    <testcase classname="tour" name="tour/amendment/tour-as-proposed"/>
    <testcase classname="tour" name="tour/bad-host/none"/>
    <testcase classname="tour" name="tour/blocked/none"/>
    <testcase classname="tour" name="tour/config/none"/>
    <testcase classname="tour" name="tour/files/none"/>
    <testcase classname="tour" name="tour/hook/none"/>
    <testcase classname="tour" name="tour/model-faults/none"/>
    <testcase classname="tour" name="tour/needs/none"/>
    <testcase classname="tour" name="tour/new-thread/none"/>
    <testcase classname="tour" name="tour/new-turn/none"/>
    <testcase classname="tour" name="tour/patch/deny"/>
    <testcase classname="tour" name="tour/placeholders/none"/>
    <testcase classname="tour" name="tour/reported/deny"/>
    <testcase classname="tour" name="tour/reviewed/none"/>
    <testcase classname="tour" name="tour/session/none"/>
    <testcase classname="tour" name="tour/setup/none"/>
    <testcase classname="tour" name="tour/together/none"/>
    <testcase classname="tour" name="tour/two-answers/tour-yes-then-no"/>
    <testcase classname="tour" name="tour/write/none"/>
  </testsuite>
</testsuites>
